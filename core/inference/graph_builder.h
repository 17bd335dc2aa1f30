// Builds a Graph one operation at a time, and folds per-channel operations into their producers.

#ifndef FACESPACE_CORE_INFERENCE_GRAPH_BUILDER_H_
#define FACESPACE_CORE_INFERENCE_GRAPH_BUILDER_H_

#include <cstdint>
#include <span>

#include "absl/status/statusor.h"
#include "core/inference/graph.h"

namespace facespace::inference {

// Methods return the index of the layer that holds their result. They fail with MODEL_INVALID if
// sizes disagree, or if the network exceeds the limits that bound its time and memory.
class GraphBuilder {
 public:
  // The output of a layer. `is_shared` means that another operation also reads it.
  struct Operand {
    int layer = 0;
    bool is_shared = false;
  };

  explicit GraphBuilder(const Shape& input_shape);

  Shape GetShape(int layer) const { return graph_.layers[layer].shape; }

  // `layer.shape` is computed from the inputs and the window. `channel_count` is that of the
  // output.
  absl::StatusOr<int> AddLayer(GraphLayer layer, int channel_count);

  // Each span has one value per channel, or one for all channels.
  absl::StatusOr<int> AddAffine(Operand input, std::span<const float> scales,
                                std::span<const float> biases);
  absl::StatusOr<int> AddRectifier(Operand input, std::span<const float> slopes);

  absl::StatusOr<Graph> Finish(int output_layer) &&;

 private:
  absl::StatusOr<int> GetAffineLayer(Operand input);

  Graph graph_;
  int64_t multiplication_count_ = 0;
  int64_t value_count_ = 0;
};

}  // namespace facespace::inference

#endif  // FACESPACE_CORE_INFERENCE_GRAPH_BUILDER_H_
