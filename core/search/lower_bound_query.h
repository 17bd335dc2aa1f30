// Lower bounds on distances, accumulated in float. They take a third of the time of the exact
// distance, and prune nearly all rows that survive the quantized scan.

#ifndef FACESPACE_CORE_SEARCH_LOWER_BOUND_QUERY_H_
#define FACESPACE_CORE_SEARCH_LOWER_BOUND_QUERY_H_

#include <span>
#include <vector>

#include "core/model/matching.h"

namespace facespace {

class LowerBoundQuery {
 public:
  LowerBoundQuery(Metric metric, std::span<const float> query);

  // Returns a value that does not exceed the exact distance. Except under the cosine metric, `row`
  // may be a prefix of the weights.
  float ComputeLowerBound(std::span<const float> row) const;

 private:
  Metric metric_;
  std::vector<float> point_;  // Normalized under the cosine metric.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_LOWER_BOUND_QUERY_H_
