// Reads an embedding network from an ONNX file. docs/networks.md lists the operators.

#ifndef FACESPACE_CORE_INFERENCE_ONNX_IMPORT_H_
#define FACESPACE_CORE_INFERENCE_ONNX_IMPORT_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "core/inference/graph.h"

namespace facespace::inference {

// The network takes a three-channel image and gives one vector. A final division by the vector's
// length is omitted. Fails with MODEL_INVALID, naming the operator or the damage. Thread-safe.
absl::StatusOr<Graph> ImportOnnx(std::string_view bytes);

}  // namespace facespace::inference

#endif  // FACESPACE_CORE_INFERENCE_ONNX_IMPORT_H_
