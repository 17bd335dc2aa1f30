// Compiles a Graph into steps, and assigns their tensors to buffers.

#ifndef FACESPACE_CORE_INFERENCE_PLAN_H_
#define FACESPACE_CORE_INFERENCE_PLAN_H_

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/kernels.h"
#include "core/inference/primitive.h"
#include "core/inference/quantization.h"

namespace facespace::inference {

// How a step's output is stored. A convolution's input has that convolution as its only reader, and
// is stored with its padding and in its number format.
struct TensorLayout {
  size_t GetPixelBytes() const { return shape.channels * (is_quantized ? 1 : sizeof(float)); }
  size_t GetRowBytes() const { return padded_width * GetPixelBytes(); }
  size_t GetOffset(int row) const { return (top + row) * GetRowBytes() + left * GetPixelBytes(); }

  Shape shape;
  int top = 0;
  int left = 0;
  int padded_height = 0;
  int padded_width = 0;
  bool is_quantized = false;
  std::vector<uint8_t> padding_row{};  // A row of the value 0. Empty without padding.
  int buffer = 0;
};

// A layer, and the 3x3 depthwise convolution that follows it, if any. A step computes a band of
// rows at a time, so that the floats between the two stay in the cache.
struct PlanStep {
  int input = -1;  // Indices of steps. -1 is the image.
  int second_input = -1;
  std::optional<Primitive> primitive{};  // Absent for kIdentity.
  Shape shape{};                         // Of the layer's output.
  int band_height = 0;
  int input_stride = 1;  // Input rows per output row.
  ActivationBlocks activation{};
  DepthwiseBlocks depthwise{};
  int depthwise_stride = 1;
  TensorLayout output{};
};

struct Plan {
  Shape input_shape;
  std::vector<PlanStep> steps;
  int output_step = 0;
  std::vector<size_t> buffer_sizes;  // In bytes.
  std::vector<int> measured_steps;   // Those whose output a quantisable layer reads, in its order.
};

// `ranges` is empty for float, or has the input ranges of each quantisable layer. Fails with
// MODEL_INVALID if they do not fit the graph.
absl::StatusOr<Plan> MakePlan(Graph graph, std::span<const TensorRanges> ranges);

}  // namespace facespace::inference

#endif  // FACESPACE_CORE_INFERENCE_PLAN_H_
