#include "core/inference/onnx_import.h"

#include <algorithm>
#include <climits>
#include <cmath>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_join.h"
#include "core/inference/graph_builder.h"
#include "core/inference/onnx_node.h"
#include "proto/errors.h"

namespace facespace::inference {
namespace {

using Node = onnx::NodeProto;

constexpr int kMaxInputSidePx = 512;
constexpr int kArcFaceInputSidePx = 112;  // For a file whose input size is variable.

template <typename... Parts>
absl::Status MakeInvalidError(const Parts&... parts) {
  return Error(v1::MODEL_INVALID, parts...);
}

std::string EscapeName(std::string_view name) {
  return absl::CEscape(std::string(name.substr(0, 80)));
}

// What a name in the file refers to.
struct Value {
  enum class Kind {
    kTensor,      // The output of `operand`.
    kConstant,    // `constant`.
    kShape,       // Dimensions, which only Reshape and Expand may read.
    kLength,      // The Euclidean length of `operand`.
    kUnitVector,  // `operand` divided by its length, which must be the network's output.
  };
  Kind kind = Kind::kTensor;
  GraphBuilder::Operand operand{};
  bool is_flattened = false;
  const onnx::TensorProto* constant = nullptr;
};
using enum Value::Kind;
using Result = absl::StatusOr<Value>;

class Importer {
 public:
  using Converter = Result (Importer::*)(const Node&);
  static const std::map<std::string_view, Converter>& GetConverters();

  Importer(const onnx::GraphProto& graph, const std::string& input_name, const Shape& input_shape)
      : builder_(input_shape) {
    for (const Node& node : graph.node()) {
      // These read a tensor without constraining the layer that computes it.
      if (node.op_type() == "Shape") continue;
      for (const std::string& name : node.input()) ++reader_counts_[name];
    }
    ++reader_counts_[graph.output(0).name()];
    for (const onnx::TensorProto& tensor : graph.initializer()) {
      values_[tensor.name()] = {.kind = kConstant, .constant = &tensor};
    }
    Define(input_name, {});
  }

  absl::Status Convert(const Node& node) {
    const auto is_defined = [&](const std::string& name) {
      return name.empty() || values_.contains(name);
    };
    if (node.output().empty() || !std::ranges::all_of(node.input(), is_defined)) {
      return MakeInvalidError("it has no output, or an input that nothing defines");
    }
    FS_ASSIGN_OR_RETURN(const Value value, (this->*GetConverters().at(node.op_type()))(node));
    Define(node.output(0), value);
    return absl::OkStatus();
  }

  absl::StatusOr<Graph> Finish(const std::string& output_name) && {
    const auto output = values_.find(output_name);
    if (output == values_.end() ||
        (output->second.kind != kTensor && output->second.kind != kUnitVector)) {
      return MakeInvalidError("the network's output is not computed from its input");
    }
    return std::move(builder_).Finish(output->second.operand.layer);
  }

 private:
  void Define(const std::string& name, Value value) {
    value.operand.is_shared |= reader_counts_[name] > 1;
    values_[name] = value;
  }

  static bool HasInput(const Node& node, int index) {
    return index < node.input_size() && !node.input(index).empty();
  }

  bool IsKind(const Node& node, int index, Value::Kind kind) const {
    return HasInput(node, index) && values_.at(node.input(index)).kind == kind;
  }

  Result GetInput(const Node& node, int index, Value::Kind kind) const {
    if (IsKind(node, index, kind)) return values_.at(node.input(index));
    return MakeInvalidError("its input ", index, " must be ",
                            kind == kConstant ? "a constant" : "the output of a layer");
  }

  absl::StatusOr<std::vector<float>> GetConstant(const Node& node, int index) const {
    FS_ASSIGN_OR_RETURN(const Value value, GetInput(node, index, kConstant));
    return ReadTensor(*value.constant);
  }

  absl::StatusOr<std::vector<float>> GetConstantOr(const Node& node, int index, float value) const {
    if (HasInput(node, index)) return GetConstant(node, index);
    return std::vector{value};
  }

  // Returns a constant that broadcasts along the rows and columns of `tensor`.
  absl::StatusOr<std::vector<float>> GetPerChannel(const Node& node, int index,
                                                   const Value& tensor) const {
    FS_ASSIGN_OR_RETURN(std::vector<float> values, GetConstant(node, index));
    const auto& dimensions = values_.at(node.input(index)).constant->dims();
    const int axis = dimensions.size() - (tensor.is_flattened ? 1 : 3);
    if (values.size() == 1 || (axis >= 0 && dimensions[axis] == std::ssize(values))) return values;
    return MakeInvalidError("its constant must have one value, or one per channel");
  }

  // Returns the result of an operation that keeps the rank of `input`.
  static Result MakeTensor(const absl::StatusOr<int>& layer, const Value& input) {
    FS_RETURN_IF_ERROR(layer.status());
    return Value{.operand = {*layer}, .is_flattened = input.is_flattened};
  }

  Result AddLayer(GraphLayer layer, const Value& input) {
    layer.input = input.operand.layer;
    const int channel_count = builder_.GetShape(layer.input).channels;
    return MakeTensor(builder_.AddLayer(std::move(layer), channel_count), input);
  }

  Result AddConvolution(const Node& node, GraphLayer layer, int64_t channel_count,
                        const Value& input) {
    layer.operation = Operation::kConvolution;
    layer.input = input.operand.layer;
    FS_ASSIGN_OR_RETURN(const int index, builder_.AddLayer(std::move(layer), channel_count));
    FS_ASSIGN_OR_RETURN(std::vector<float> biases, GetConstantOr(node, 2, 0));
    for (float& bias : biases) bias *= GetFloatAttribute(node, "beta", 1);
    return MakeTensor(
        builder_.AddAffine({index}, std::array{GetFloatAttribute(node, "alpha", 1)}, biases),
        input);
  }

  Result ConvertConvolution(const Node& node) {
    FS_ASSIGN_OR_RETURN(const Value input, GetInput(node, 0, kTensor));
    FS_ASSIGN_OR_RETURN(std::vector<float> weights, GetConstant(node, 1));
    const auto& dimensions = values_.at(node.input(1)).constant->dims();
    if (dimensions.size() != 4) return MakeInvalidError("its kernel is not two-dimensional");
    FS_ASSIGN_OR_RETURN(const Window window, ReadWindow(node, {dimensions.data() + 2, 2},
                                                        builder_.GetShape(input.operand.layer)));
    const int group_count = std::clamp<int64_t>(GetAttribute(node, "group").i(), 1, INT_MAX);
    return AddConvolution(
        node, {.window = window, .group_count = group_count, .weights = std::move(weights)},
        dimensions[0], input);
  }

  // A flattened tensor is ordered by channel, row and column, as a convolution's weights are.
  Result ConvertDense(const Node& node) {
    FS_ASSIGN_OR_RETURN(const Value input, GetInput(node, 0, kTensor));
    FS_ASSIGN_OR_RETURN(std::vector<float> weights, GetConstant(node, 1));
    const auto& dimensions = values_.at(node.input(1)).constant->dims();
    if (!input.is_flattened || dimensions.size() != 2 || GetAttribute(node, "transA").i() != 0) {
      return MakeInvalidError("only the product of a flattened tensor and a matrix is supported");
    }
    const bool has_output_rows = GetAttribute(node, "transB").i() != 0;
    if (!has_output_rows) {
      const std::vector<float> source = weights;
      for (size_t i = 0; i < source.size(); ++i) {
        weights[i % dimensions[1] * dimensions[0] + i / dimensions[1]] = source[i];
      }
    }
    const Shape shape = builder_.GetShape(input.operand.layer);
    return AddConvolution(node,
                          {.window = {{shape.height, shape.width}}, .weights = std::move(weights)},
                          dimensions[has_output_rows ? 0 : 1], input);
  }

  Result ConvertBatchNormalization(const Node& node) {
    FS_ASSIGN_OR_RETURN(const Value input, GetInput(node, 0, kTensor));
    FS_ASSIGN_OR_RETURN(std::vector<float> scales, GetConstant(node, 1));
    FS_ASSIGN_OR_RETURN(std::vector<float> biases, GetConstant(node, 2));
    FS_ASSIGN_OR_RETURN(const std::vector<float> means, GetConstant(node, 3));
    FS_ASSIGN_OR_RETURN(const std::vector<float> variances, GetConstant(node, 4));
    if (std::set{scales.size(), biases.size(), means.size(), variances.size()}.size() > 1) {
      return MakeInvalidError("its parameters differ in size");
    }
    for (size_t i = 0; i < scales.size(); ++i) {
      scales[i] /= std::sqrt(variances[i] + GetFloatAttribute(node, "epsilon", 1e-5F));
      biases[i] -= scales[i] * means[i];
    }
    return MakeTensor(builder_.AddAffine(input.operand, scales, biases), input);
  }

  Result ConvertRectifier(const Node& node) {
    FS_ASSIGN_OR_RETURN(const Value input, GetInput(node, 0, kTensor));
    std::vector slopes{node.op_type() == "Relu" ? 0 : GetFloatAttribute(node, "alpha", 0.01F)};
    if (node.op_type() == "PRelu") {
      FS_ASSIGN_OR_RETURN(slopes, GetConstant(node, 1));
    }
    return MakeTensor(builder_.AddRectifier(input.operand, slopes), input);
  }

  Result ConvertSigmoid(const Node& node) {
    FS_ASSIGN_OR_RETURN(const Value input, GetInput(node, 0, kTensor));
    return AddLayer({.operation = Operation::kSigmoid}, input);
  }

  Result ConvertClip(const Node& node) {
    if (IsKind(node, 0, kLength)) return ConvertIdentity(node);
    FS_ASSIGN_OR_RETURN(const Value input, GetInput(node, 0, kTensor));
    FS_ASSIGN_OR_RETURN(const std::vector<float> minimum,
                        GetConstantOr(node, 1, GetFloatAttribute(node, "min", -1e30F)));
    FS_ASSIGN_OR_RETURN(const std::vector<float> maximum,
                        GetConstantOr(node, 2, GetFloatAttribute(node, "max", 1e30F)));
    if (!(minimum[0] <= maximum[0])) return MakeInvalidError("its `min` exceeds its `max`");
    return AddLayer({.operation = Operation::kClip, .clip_range = {minimum[0], maximum[0]}}, input);
  }

  Result ConvertArithmetic(const Node& node) {
    const std::string& type = node.op_type();
    if (type == "Add" && IsKind(node, 0, kLength)) return ConvertIdentity(node);  // An epsilon.
    if (IsKind(node, 1, kTensor) && IsKind(node, 0, kTensor)) return CombineTensors(node);
    const int tensor_index = IsKind(node, 0, kConstant) && type != "Div" ? 1 : 0;
    FS_ASSIGN_OR_RETURN(const Value input, GetInput(node, tensor_index, kTensor));
    if (type == "Div" && IsKind(node, 1, kLength) &&
        values_.at(node.input(1)).operand.layer == input.operand.layer) {
      return Value{.kind = kUnitVector, .operand = input.operand};
    }
    FS_ASSIGN_OR_RETURN(std::vector<float> constant, GetPerChannel(node, 1 - tensor_index, input));
    for (float& value : constant) {
      if (type == "Div") value = 1 / value;
      if (type == "Sub" && tensor_index == 0) value = -value;
    }
    const float sign = type == "Sub" && tensor_index == 1 ? -1 : 1;
    return MakeTensor(type == "Mul" || type == "Div"
                          ? builder_.AddAffine(input.operand, constant, std::array{0.0F})
                          : builder_.AddAffine(input.operand, std::array{sign}, constant),
                      input);
  }

  Result CombineTensors(const Node& node) {
    if (node.op_type() != "Add" && node.op_type() != "Mul") {
      return MakeInvalidError("its input 1 must be a constant");
    }
    Value first = values_.at(node.input(0));
    Value second = values_.at(node.input(1));
    if (first.is_flattened != second.is_flattened) return MakeInvalidError("its ranks differ");
    if (builder_.GetShape(first.operand.layer).GetSize() <
        builder_.GetShape(second.operand.layer).GetSize()) {
      std::swap(first, second);
    }
    return AddLayer({.operation = node.op_type() == "Add" ? Operation::kAdd : Operation::kMultiply,
                     .second_input = second.operand.layer},
                    first);
  }

  Result ConvertPool(const Node& node) {
    FS_ASSIGN_OR_RETURN(Value input, GetInput(node, 0, kTensor));
    const Shape shape = builder_.GetShape(input.operand.layer);
    Window window{{shape.height, shape.width}};
    if (node.op_type() == "ReduceMean") {
      const auto& attribute = GetAttribute(node, "axes").ints();
      std::vector<float> axes(attribute.begin(), attribute.end());
      if (HasInput(node, 1)) {
        FS_ASSIGN_OR_RETURN(axes, GetConstant(node, 1));
      }
      for (float& axis : axes) axis += axis < 0 ? 4 : 0;
      if (!std::ranges::is_permutation(axes, std::array{2.0F, 3.0F})) {
        return MakeInvalidError("only `axes` 2 and 3 are supported");
      }
      const onnx::AttributeProto& keeps_rank = GetAttribute(node, "keepdims");
      input.is_flattened = keeps_rank.has_name() && keeps_rank.i() == 0;
    } else if (!node.op_type().starts_with("Global")) {
      const auto& size = GetAttribute(node, "kernel_shape").ints();
      FS_ASSIGN_OR_RETURN(window,
                          ReadWindow(node, {size.data(), size.data() + size.size()}, shape));
    }
    const bool is_maximum = node.op_type().ends_with("MaxPool");
    if (!is_maximum && window != Window{window.size, window.strides}) {
      return MakeInvalidError("padding is not supported");
    }
    return AddLayer(
        {.operation = is_maximum ? Operation::kMaxPool : Operation::kAveragePool, .window = window},
        input);
  }

  // Flattening moves no data. Any other change of shape fails when the result is used.
  Result ConvertReshape(const Node& node) {
    if (!IsKind(node, 0, kTensor)) return ConvertShapeArithmetic(node);
    Value value = values_.at(node.input(0));
    const Shape shape = builder_.GetShape(value.operand.layer);
    value.is_flattened = node.op_type() != "Unsqueeze";
    if (node.op_type() == "Reshape" && IsKind(node, 1, kConstant)) {
      FS_ASSIGN_OR_RETURN(const std::vector<float> dimensions, GetConstant(node, 1));
      value.is_flattened = dimensions.size() == 2;
    }
    if (!value.is_flattened && shape.GetSize() != shape.channels) {
      return MakeInvalidError("only flattening is supported");
    }
    return value;
  }

  Result ConvertShapeArithmetic(const Node& node) {
    for (int i = 0; node.op_type() != "Shape" && i < node.input_size(); ++i) {
      if (!IsKind(node, i, kShape) && !IsKind(node, i, kConstant)) {
        return MakeInvalidError("it is supported only on shapes");
      }
    }
    return Value{.kind = kShape};
  }

  Result ConvertLength(const Node& node) {
    FS_ASSIGN_OR_RETURN(Value value, GetInput(node, 0, kTensor));
    value.kind = node.op_type() == "ReduceL2" ? kLength : kUnitVector;
    return value;
  }

  Result ConvertIdentity(const Node& node) {
    if (!HasInput(node, 0)) return MakeInvalidError("it has no input");
    if (node.op_type() == "Expand" && !IsKind(node, 0, kLength)) {
      return MakeInvalidError("it is supported only in a final normalisation");
    }
    return values_.at(node.input(0));
  }

  Result ConvertConstant(const Node& node) {
    return Value{.kind = kConstant, .constant = &GetAttribute(node, "value").t()};
  }

  GraphBuilder builder_;
  std::map<std::string, Value> values_;
  std::map<std::string, int> reader_counts_;
};

const std::map<std::string_view, Importer::Converter>& Importer::GetConverters() {
  static const std::map<std::string_view, Converter> kConverters{
      {"Add", &Importer::ConvertArithmetic},
      {"AveragePool", &Importer::ConvertPool},
      {"BatchNormalization", &Importer::ConvertBatchNormalization},
      {"Clip", &Importer::ConvertClip},
      {"Concat", &Importer::ConvertShapeArithmetic},
      {"Constant", &Importer::ConvertConstant},
      {"Conv", &Importer::ConvertConvolution},
      {"Div", &Importer::ConvertArithmetic},
      {"Dropout", &Importer::ConvertIdentity},
      {"Expand", &Importer::ConvertIdentity},
      {"Flatten", &Importer::ConvertReshape},
      {"Gather", &Importer::ConvertShapeArithmetic},
      {"Gemm", &Importer::ConvertDense},
      {"GlobalAveragePool", &Importer::ConvertPool},
      {"GlobalMaxPool", &Importer::ConvertPool},
      {"Identity", &Importer::ConvertIdentity},
      {"LeakyRelu", &Importer::ConvertRectifier},
      {"LpNormalization", &Importer::ConvertLength},
      {"MatMul", &Importer::ConvertDense},
      {"MaxPool", &Importer::ConvertPool},
      {"Mul", &Importer::ConvertArithmetic},
      {"PRelu", &Importer::ConvertRectifier},
      {"ReduceL2", &Importer::ConvertLength},
      {"ReduceMean", &Importer::ConvertPool},
      {"Relu", &Importer::ConvertRectifier},
      {"Reshape", &Importer::ConvertReshape},
      {"Shape", &Importer::ConvertShapeArithmetic},
      {"Sigmoid", &Importer::ConvertSigmoid},
      {"Slice", &Importer::ConvertShapeArithmetic},
      {"Squeeze", &Importer::ConvertReshape},
      {"Sub", &Importer::ConvertArithmetic},
      {"Unsqueeze", &Importer::ConvertReshape},
  };
  return kConverters;
}

// Lists all unsupported operators at once, so that the user can export once more and be done.
absl::Status CheckOperators(const onnx::GraphProto& graph) {
  constexpr size_t kMaxListedCount = 10;
  std::set<std::string> names;
  for (const Node& node : graph.node()) {
    const bool is_standard = node.domain().empty() || node.domain() == "ai.onnx";
    if (is_standard && Importer::GetConverters().contains(node.op_type())) continue;
    if (names.size() == kMaxListedCount) break;
    names.insert(
        EscapeName(is_standard ? node.op_type() : Cat(node.domain(), ".", node.op_type())));
  }
  if (names.empty()) return absl::OkStatus();
  return MakeInvalidError("the network uses unsupported operators: ", absl::StrJoin(names, ", "));
}

absl::StatusOr<Shape> ReadInputShape(const onnx::ValueInfoProto& input) {
  const auto& dimensions = input.type().tensor_type().shape().dim();
  const auto get_side = [&](int axis) {
    return dimensions[axis].dim_value() > 0 ? dimensions[axis].dim_value() : kArcFaceInputSidePx;
  };
  if (dimensions.size() != 4 || dimensions[1].dim_value() != 3 ||
      std::max(get_side(2), get_side(3)) > kMaxInputSidePx) {
    return MakeInvalidError("the network's input must be Nx3xHxW, with sides of at most ",
                            kMaxInputSidePx);
  }
  return Shape{static_cast<int>(get_side(2)), static_cast<int>(get_side(3)), 3};
}

}  // namespace

absl::StatusOr<Graph> ImportOnnx(std::string_view bytes) {
  onnx::ModelProto model;
  if (bytes.size() > INT_MAX || !model.ParseFromArray(bytes.data(), bytes.size()) ||
      model.graph().node().empty()) {
    return MakeInvalidError("this is not an ONNX network, or it is damaged or truncated");
  }
  const onnx::GraphProto& graph = model.graph();
  FS_RETURN_IF_ERROR(CheckOperators(graph));

  // Older exporters also list the weights as inputs.
  std::map<std::string_view, const onnx::ValueInfoProto*> inputs;
  for (const onnx::ValueInfoProto& input : graph.input()) inputs[input.name()] = &input;
  for (const onnx::TensorProto& tensor : graph.initializer()) inputs.erase(tensor.name());
  if (inputs.size() != 1 || graph.output_size() != 1) {
    return MakeInvalidError("an embedding network has one input and one output, and this has ",
                            inputs.size(), " and ", graph.output_size());
  }
  const onnx::ValueInfoProto& input = *inputs.begin()->second;
  FS_ASSIGN_OR_RETURN(const Shape input_shape, ReadInputShape(input));
  Importer importer(graph, input.name(), input_shape);
  for (const Node& node : graph.node()) {
    if (const absl::Status status = importer.Convert(node); !status.ok()) {
      return Annotate(status, Cat(node.op_type(), " node \"", EscapeName(node.name()), "\""));
    }
  }
  return std::move(importer).Finish(graph.output(0).name());
}

}  // namespace facespace::inference
