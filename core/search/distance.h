// Exact distances, which define the result of a search.

#ifndef FACESPACE_CORE_SEARCH_DISTANCE_H_
#define FACESPACE_CORE_SEARCH_DISTANCE_H_

#include <span>

#include "core/model/matching.h"

namespace facespace {

// Accumulates in double and rounds once, so finite input never overflows and CPUs rarely differ, by
// at most the last bit. Saturates at the largest float. Under the cosine metric, the distance from
// a zero vector is 1.
float Distance(Metric metric, std::span<const float> a, std::span<const float> b);

double Dot(std::span<const float> a, std::span<const float> b);

// Returns 1 / |row| under the cosine metric. Returns 1 under other metrics and for a zero row.
double GetNormalizationScale(Metric metric, std::span<const float> row);

// Clamps `distance`, which rounding can make negative, to [0, FLT_MAX] and converts it to float.
float RoundDistance(double distance);

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_DISTANCE_H_
