// Typed access to the attributes and constants of an ONNX file.

#ifndef FACESPACE_CORE_INFERENCE_ONNX_NODE_H_
#define FACESPACE_CORE_INFERENCE_ONNX_NODE_H_

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/graph.h"

namespace facespace::inference {

// Returns an empty attribute if `node` has none with `name`.
const onnx::AttributeProto& GetAttribute(const onnx::NodeProto& node, std::string_view name);
float GetFloatAttribute(const onnx::NodeProto& node, std::string_view name, float default_value);

// Returns the values of a float32, float64 or int64 tensor. Fails with MODEL_INVALID for other
// types, external data, or a size that disagrees with the dimensions.
absl::StatusOr<std::vector<float>> ReadTensor(const onnx::TensorProto& tensor);

// Returns the window of a convolution or pooling `node` with the kernel dimensions `size`.
absl::StatusOr<Window> ReadWindow(const onnx::NodeProto& node, std::span<const int64_t> size,
                                  const Shape& input);

}  // namespace facespace::inference

#endif  // FACESPACE_CORE_INFERENCE_ONNX_NODE_H_
