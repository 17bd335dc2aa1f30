#include "core/inference/onnx_node.h"

#include <algorithm>
#include <cstring>

#include "proto/errors.h"

namespace facespace::inference {
namespace {

// ONNX stores a tensor either in a typed field or as little-endian bytes.
template <typename Value>
std::vector<float> ReadValues(const google::protobuf::RepeatedField<Value>& typed,
                              std::string_view raw) {
  if (raw.empty()) return {typed.begin(), typed.end()};
  std::vector<float> values(raw.size() / sizeof(Value));
  for (size_t i = 0; i < values.size(); ++i) {
    Value value;
    std::memcpy(&value, raw.data() + i * sizeof(Value), sizeof(Value));
    values[i] = static_cast<float>(value);
  }
  return values;
}

}  // namespace

const onnx::AttributeProto& GetAttribute(const onnx::NodeProto& node, std::string_view name) {
  const auto attribute = std::ranges::find(node.attribute(), name, &onnx::AttributeProto::name);
  return attribute == node.attribute().end() ? onnx::AttributeProto::default_instance()
                                             : *attribute;
}

float GetFloatAttribute(const onnx::NodeProto& node, std::string_view name, float default_value) {
  const onnx::AttributeProto& attribute = GetAttribute(node, name);
  return attribute.has_name() ? attribute.f() : default_value;
}

absl::StatusOr<std::vector<float>> ReadTensor(const onnx::TensorProto& tensor) {
  if (tensor.data_location() == onnx::TensorProto::EXTERNAL) {
    return Error(v1::MODEL_INVALID, "its weights are in an external file: save a single file");
  }
  std::vector<float> values;
  switch (tensor.data_type()) {
    case onnx::TensorProto::FLOAT:
      values = ReadValues(tensor.float_data(), tensor.raw_data());
      break;
    case onnx::TensorProto::DOUBLE:
      values = ReadValues(tensor.double_data(), tensor.raw_data());
      break;
    case onnx::TensorProto::INT64:
      values = ReadValues(tensor.int64_data(), tensor.raw_data());
      break;
    default:
      return Error(v1::MODEL_INVALID, "its weights have the unsupported type ",
                   onnx::TensorProto::DataType_Name(tensor.data_type()), ": export in float32");
  }
  double size = 1;
  for (const int64_t length : tensor.dims())
    size *= static_cast<double>(std::max<int64_t>(length, 0));
  if (values.empty() || size != static_cast<double>(values.size())) {
    return Error(v1::MODEL_INVALID, "a tensor is damaged: it has ", values.size(),
                 " values, and its dimensions give ", size);
  }
  return values;
}

absl::StatusOr<Window> ReadWindow(const onnx::NodeProto& node, std::span<const int64_t> size,
                                  const Shape& input) {
  if (size.size() != 2) return Error(v1::MODEL_INVALID, "its kernel is not two-dimensional");
  if (std::ranges::any_of(GetAttribute(node, "dilations").ints(),
                          [](int64_t dilation) { return dilation != 1; })) {
    return Error(v1::MODEL_INVALID, "`dilations` other than 1 are not supported");
  }
  // The clamp prevents overflow. GraphBuilder rejects the values that it changes.
  const auto narrow = [](int64_t value) { return std::clamp<int64_t>(value, -1, 1 << 14); };
  const auto get_element = [&](std::string_view name, int index, int default_value) {
    const auto& values = GetAttribute(node, name).ints();
    return index < values.size() ? narrow(values[index]) : default_value;
  };
  const std::string& automatic_padding = GetAttribute(node, "auto_pad").s();
  Window window;
  for (const int axis : {0, 1}) {
    const int length = axis == 0 ? input.height : input.width;
    const int kernel_length = window.size[axis] = narrow(size[axis]);
    const int stride = window.strides[axis] = get_element("strides", axis, 1);
    int& leading = window.leading_padding[axis] = get_element("pads", axis, 0);
    int& trailing = window.trailing_padding[axis] = get_element("pads", axis + 2, 0);
    if (stride < 1) return Error(v1::MODEL_INVALID, "its `strides` are not positive");
    if (automatic_padding.starts_with("SAME")) {
      const int total = std::max((length - 1) / stride * stride + kernel_length - length, 0);
      leading = (total + (automatic_padding == "SAME_LOWER" ? 1 : 0)) / 2;
      trailing = total - leading;
    } else if (GetAttribute(node, "ceil_mode").i() != 0) {
      trailing += (stride - (length + leading + trailing - kernel_length) % stride) % stride;
    }
  }
  return window;
}

}  // namespace facespace::inference
