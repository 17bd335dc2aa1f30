// Groups unlabelled faces by person. docs/photo-library.md describes the method.

#ifndef FACESPACE_CORE_GALLERY_CLUSTERING_H_
#define FACESPACE_CORE_GALLERY_CLUSTERING_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/cancellation.h"
#include "core/gallery/match_decider.h"

namespace facespace {

struct UnlabelledFace {
  std::span<const float> weights;  // Finite, and of the model's length.
  int64_t known_group = 0;         // Faces with the same value, other than 0, stay together.
};

struct ClusteringOptions {
  // The false-match rate at which each group is identified among the others.
  double false_merge_rate = 0.003;
  CancellationToken cancellation{};  // Checked from several threads.
  // Calls `body(i)` for each i below `count`, on any threads, and waits. The default is serial.
  std::function<absl::Status(size_t count, const std::function<void(size_t)>& body)> parallel_for{};
};

// Returns the indices of each group's faces in ascending order. The groups are ordered by
// descending size, then by first index, and do not depend on the threads. Fails only with the error
// of `options.cancellation` or `options.parallel_for`.
absl::StatusOr<std::vector<std::vector<int>>> ClusterFaces(const MatchDecider& decider,
                                                           std::span<const UnlabelledFace> faces,
                                                           const ClusteringOptions& options = {});

// An upper bound on the memory that ClusterFaces allocates for each face.
size_t EstimateClusteringBytesPerFace(const Matching& matching);

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_CLUSTERING_H_
