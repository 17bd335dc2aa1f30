// The linear subspace that a subject's faces span (Belhumeur, Hespanha and Kriegman 1997).

#ifndef FACESPACE_CORE_SEARCH_SPAN_BASIS_H_
#define FACESPACE_CORE_SEARCH_SPAN_BASIS_H_

#include <span>
#include <vector>

#include "core/model/matching.h"

namespace facespace {

class SpanBasis {
 public:
  // Images of a Lambertian face under distant lighting lie near a 9-dimensional subspace. A higher
  // rank mostly reduces impostor distances.
  static constexpr size_t kMaxRank = 9;

  // The rank is at most kMaxRank and half the dimensions. Faces are selected greedily by their
  // distance from the current span. `faces` must not be empty.
  explicit SpanBasis(std::span<const std::span<const float>> faces);

  // Returns 1 - cos(angle to the subspace) under the cosine metric, and otherwise the Euclidean
  // distance.
  float DistanceTo(Metric metric, std::span<const float> query) const;

 private:
  std::vector<float> rows_;  // Orthonormal.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_SPAN_BASIS_H_
