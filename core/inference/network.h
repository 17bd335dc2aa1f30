// Runs an embedding network on the CPU, in float or in int8.

#ifndef FACESPACE_CORE_INFERENCE_NETWORK_H_
#define FACESPACE_CORE_INFERENCE_NETWORK_H_

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/inference/graph.h"
#include "core/inference/quantization.h"

namespace facespace::inference {

struct Plan;

// Thread-safe. Each call runs on the calling thread, so concurrent calls use all cores. `pixels`
// holds the graph's input shape, with interleaved channels.
class Network {
 public:
  // With `ranges`, as MeasureRanges returns them, convolutions run in int8. Fails with
  // MODEL_INVALID if they do not fit the graph.
  static absl::StatusOr<std::unique_ptr<const Network>> Create(
      Graph graph, std::span<const TensorRanges> ranges = {});
  ~Network();

  std::vector<float> Run(std::span<const uint8_t> pixels) const;

  // Returns the ranges of each quantisable layer's input for one image. Requires a float network.
  std::vector<TensorRanges> MeasureRanges(std::span<const uint8_t> pixels) const;

 private:
  class Workspace;

  explicit Network(std::unique_ptr<const Plan> plan);

  // Lends an idle workspace to `use`, or a new one.
  void UseWorkspace(const std::function<void(Workspace&)>& use) const;

  std::unique_ptr<const Plan> plan_;
  mutable std::mutex mutex_;
  mutable std::vector<std::unique_ptr<Workspace>> idle_workspaces_;
};

}  // namespace facespace::inference

#endif  // FACESPACE_CORE_INFERENCE_NETWORK_H_
