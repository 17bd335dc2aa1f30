#include "tests/support/onnx/onnx_writer.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace facespace {
namespace {

using Tensor = OnnxWriter::Tensor;

// Calls `visit(output, channel, kernel_index, y, x)` for each input position under each window.
template <typename Visit>
Tensor SlideWindow(const Tensor& input, int channel_count, OnnxWriter::Window window,
                   double initial_value, const Visit& visit) {
  const auto get_length = [&](int length) {
    return (length + 2 * window.padding - window.size) / window.stride + 1;
  };
  Tensor output{"", channel_count, get_length(input.height), get_length(input.width), {}};
  output.values.assign(channel_count * output.height * output.width, initial_value);
  for (int i = 0; i < std::ssize(output.values); ++i) {
    for (int k = 0; k < window.size * window.size; ++k) {
      const int y =
          i / output.width % output.height * window.stride - window.padding + k / window.size;
      const int x = i % output.width * window.stride - window.padding + k % window.size;
      if (y < 0 || y >= input.height || x < 0 || x >= input.width) continue;
      visit(output.values[i], i / (output.width * output.height), k, y, x);
    }
  }
  return output;
}

OnnxWriter::Attributes GetAttributes(OnnxWriter::Window window) {
  return {{"kernel_shape", {window.size, window.size}},
          {"strides", {window.stride, window.stride}},
          {"pads", std::vector<int64_t>(4, window.padding)}};
}

// Replaces each value by `function(value, channel)`.
template <typename Function>
void TransformValues(Tensor& tensor, const Function& function) {
  for (size_t i = 0; i < tensor.values.size(); ++i) {
    tensor.values[i] = function(tensor.values[i], i / (tensor.height * tensor.width));
  }
}

}  // namespace

OnnxWriter::OnnxWriter(int seed, int height, int width, std::span<const uint8_t> pixels)
    : rng_(seed), input_{"image", 3, height, width, std::vector<double>(3 * height * width)} {
  for (size_t i = 0; i < pixels.size(); ++i)
    input_.values[i % 3 * height * width + i / 3] = pixels[i];
  model_.set_ir_version(7);
  model_.add_opset_import()->set_version(13);
  onnx::ValueInfoProto& input = *graph().add_input();
  input.set_name(input_.name);
  auto& type = *input.mutable_type()->mutable_tensor_type();
  type.set_elem_type(onnx::TensorProto::FLOAT);
  type.mutable_shape()->add_dim()->set_dim_param("batch");
  for (const int length : {3, height, width})
    type.mutable_shape()->add_dim()->set_dim_value(length);
}

std::vector<float> OnnxWriter::DrawUniform(size_t count, float minimum, float maximum) {
  std::vector<float> values(count);
  for (float& value : values) value = std::uniform_real_distribution(minimum, maximum)(rng_);
  return values;
}

std::string OnnxWriter::AddNode(const std::string& type, const std::vector<std::string>& inputs,
                                const Attributes& attributes) {
  onnx::NodeProto& node = *graph().add_node();
  node.set_op_type(type);
  node.set_name("node" + std::to_string(graph().node_size()));
  node.mutable_input()->Add(inputs.begin(), inputs.end());
  node.add_output(node.name());
  for (const auto& [name, values] : attributes) {
    onnx::AttributeProto& attribute = *node.add_attribute();
    attribute.set_name(name);
    attribute.set_type(values.size() == 1 ? onnx::AttributeProto::INT : onnx::AttributeProto::INTS);
    if (values.size() == 1) attribute.set_i(values[0]);
    if (values.size() > 1) attribute.mutable_ints()->Add(values.begin(), values.end());
  }
  return node.name();
}

std::string OnnxWriter::AddConstant(const std::vector<int64_t>& dimensions,
                                    std::span<const float> values) {
  onnx::TensorProto& tensor = *graph().add_initializer();
  tensor.set_name("constant" + std::to_string(graph().initializer_size()));
  tensor.set_data_type(onnx::TensorProto::FLOAT);
  tensor.mutable_dims()->Add(dimensions.begin(), dimensions.end());
  if (rng_() % 2 == 0) {
    tensor.set_raw_data(reinterpret_cast<const char*>(values.data()), values.size_bytes());
  } else {
    tensor.mutable_float_data()->Add(values.begin(), values.end());
  }
  return tensor.name();
}

Tensor OnnxWriter::Scale(Tensor input, float mean, float divisor) {
  input.name = AddNode("Sub", {input.name, AddConstant({}, {&mean, 1})});
  input.name = AddNode("Div", {input.name, AddConstant({1}, {&divisor, 1})});
  TransformValues(input,
                  [&](double value, size_t /*channel*/) { return (value - mean) / divisor; });
  return input;
}

Tensor OnnxWriter::Convolve(Tensor input, int channel_count, Window window, int group_count) {
  const int depth = input.channels / group_count;
  const int area = window.size * window.size;
  const float limit = std::sqrt(4.0F / (depth * area));
  const std::vector<float> weights = DrawUniform(channel_count * depth * area, -limit, limit);
  const std::vector<float> biases = DrawUniform(channel_count, -0.1F, 0.1F);
  Tensor output = SlideWindow(
      input, channel_count, window, 0, [&](double& sum, int channel, int k, int y, int x) {
        const int first = channel / (channel_count / group_count) * depth;
        for (int i = 0; i < depth; ++i) {
          sum += weights[(channel * depth + i) * area + k] * input.At(first + i, y, x);
        }
      });
  TransformValues(output, [&](double value, size_t channel) { return value + biases[channel]; });
  Attributes attributes = GetAttributes(window);
  attributes["group"] = {group_count};
  output.name =
      AddNode("Conv",
              {input.name, AddConstant({channel_count, depth, window.size, window.size}, weights),
               AddConstant({channel_count}, biases)},
              attributes);
  return output;
}

Tensor OnnxWriter::Normalize(Tensor input) {
  const std::vector<float> scales = DrawUniform(input.channels, 0.5F, 1.5F);
  const std::vector<float> biases = DrawUniform(input.channels, -0.1F, 0.1F);
  const std::vector<float> means = DrawUniform(input.channels, -0.1F, 0.1F);
  const std::vector<float> variances = DrawUniform(input.channels, 0.5F, 1.5F);
  TransformValues(input, [&](double value, size_t c) {
    return (value - means[c]) / std::sqrt(variances[c] + 1e-5) * scales[c] + biases[c];
  });
  std::vector inputs{input.name};
  for (const auto* values : {&scales, &biases, &means, &variances}) {
    inputs.push_back(AddConstant({input.channels}, *values));
  }
  input.name = AddNode("BatchNormalization", inputs);
  return input;
}

Tensor OnnxWriter::Rectify(Tensor input, const std::string& type) {
  const std::vector<float> slopes = DrawUniform(input.channels, -0.5F, 1.1F);
  constexpr float kLimits[] = {-0.25F, 0.75F};
  std::vector inputs{input.name};
  if (type == "PRelu") inputs.push_back(AddConstant({input.channels, 1, 1}, slopes));
  if (type == "Clip") {
    for (const float& limit : kLimits) inputs.push_back(AddConstant({}, {&limit, 1}));
  }
  TransformValues(input, [&](double value, size_t channel) {
    if (type == "Sigmoid") return 1 / (1 + std::exp(-value));
    if (type == "Clip") return std::clamp<double>(value, kLimits[0], kLimits[1]);
    return value > 0 ? value : type == "PRelu" ? value * slopes[channel] : 0;
  });
  input.name = AddNode(type, inputs);
  return input;
}

Tensor OnnxWriter::Pool(Tensor input, const std::string& type, Window window) {
  const bool is_maximum = type == "MaxPool";
  Tensor output = SlideWindow(input, input.channels, window, is_maximum ? -HUGE_VAL : 0,
                              [&](double& result, int channel, int /*k*/, int y, int x) {
                                const double value = input.At(channel, y, x);
                                result = is_maximum ? std::max(result, value)
                                                    : result + value / (window.size * window.size);
                              });
  output.name = AddNode(type, {input.name},
                        type.starts_with("Global") ? Attributes() : GetAttributes(window));
  return output;
}

Tensor OnnxWriter::Combine(const std::string& type, Tensor first, const Tensor& second) {
  for (size_t i = 0; i < first.values.size(); ++i) {
    const double other = second.values[i * second.values.size() / first.values.size()];
    first.values[i] = type == "Add" ? first.values[i] + other : first.values[i] * other;
  }
  first.name = AddNode(type, {second.name, first.name});
  return first;
}

Tensor OnnxWriter::Dense(const Tensor& input, int channel_count, const std::string& type) {
  const int length = std::ssize(input.values);
  const float limit = std::sqrt(3.0F / length);
  const std::vector<float> weights = DrawUniform(channel_count * length, -limit, limit);
  const bool is_gemm = type == "Gemm";
  Tensor output{AddNode("Flatten", {input.name}), channel_count, 1, 1,
                std::vector<double>(channel_count)};
  for (int row = 0; row < channel_count; ++row) {
    for (int i = 0; i < length; ++i) {
      output.values[row] +=
          input.values[i] * weights[is_gemm ? row * length + i : i * channel_count + row];
    }
  }
  output.name = is_gemm
                    ? AddNode(type, {output.name, AddConstant({channel_count, length}, weights)},
                              {{"transB", {1}}})
                    : AddNode(type, {output.name, AddConstant({length, channel_count}, weights)});
  return output;
}

std::string OnnxWriter::Serialize(const std::string& output_name) {
  graph().clear_output();
  graph().add_output()->set_name(output_name);
  return model_.SerializeAsString();
}

Tensor AddResNet(OnnxWriter& writer, int embedding_size) {
  Tensor x = writer.Convolve(writer.Scale(writer.input(), 127.5F, 128), 12, {5, 2, 2});
  x = writer.Pool(writer.Rectify(writer.Normalize(x), "Relu"), "MaxPool", {3, 2, 1});
  for (const int stride : {1, 2}) {
    const int channel_count = x.channels * stride;
    Tensor branch = writer.Rectify(writer.Convolve(writer.Normalize(x), channel_count, {3, 1, 1}));
    branch = writer.Normalize(writer.Convolve(branch, channel_count, {3, stride, 1}));
    // Squeeze and excitation.
    Tensor gate = writer.Pool(branch, "GlobalAveragePool", {branch.height});
    gate = writer.Rectify(writer.Convolve(gate, channel_count, {}), "Sigmoid");
    branch = writer.Combine("Mul", branch, gate);
    x = writer.Combine("Add", branch, stride == 1 ? x : writer.Convolve(x, channel_count, {1, 2}));
  }
  x = writer.Pool(x, "AveragePool", {2, 2});
  return writer.Normalize(writer.Dense(writer.Normalize(x), embedding_size));
}

Tensor AddMobileFaceNet(OnnxWriter& writer, int embedding_size) {
  Tensor x = writer.Rectify(writer.Convolve(writer.Scale(writer.input(), 0, 255), 16, {3, 2, 1}));
  x = writer.Rectify(writer.Convolve(x, 16, {3, 1, 1}, 16));
  // 24 channels do not fill the blocks of the depthwise kernel.
  for (const auto& [channel_count, stride] : {std::pair(32, 2), {48, 1}, {24, 1}}) {
    Tensor branch = writer.Rectify(writer.Normalize(writer.Convolve(x, channel_count, {})));
    branch = writer.Convolve(branch, channel_count, {3, stride, 1}, channel_count);
    branch = writer.Convolve(writer.Rectify(branch, stride == 1 ? "PRelu" : "Clip"), 16, {});
    x = stride == 1 ? writer.Combine("Add", branch, x) : branch;
  }
  x = writer.Convolve(x, 32, {3, 1, 1}, 4);
  x = writer.Convolve(x, 32, {std::min(x.height, x.width)}, 32);
  return writer.Dense(x, embedding_size, "MatMul");
}

}  // namespace facespace
