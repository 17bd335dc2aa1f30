// The scale on which decisions are made. It decreases with distance, and impostor scores have about
// the same distribution shape on it under every model.

#ifndef FACESPACE_CORE_GALLERY_SIMILARITY_H_
#define FACESPACE_CORE_GALLERY_SIMILARITY_H_

#include <algorithm>
#include <cmath>
#include <limits>

#include "core/model/matching.h"
#include "core/search/distance.h"

namespace facespace {

// An impostor exceeds the normalised score u with probability exp(-u^2). The median is sqrt(ln 2).
inline constexpr double kMedianImpostorScore = 0.8326;

// Returns atanh(1 - distance) under the cosine metric, and -ln(distance) otherwise. Always finite.
inline double ComputeSimilarity(Metric metric, float distance) {
  constexpr float kMin = std::numeric_limits<float>::min();
  if (metric != Metric::kCosine) return -std::log(std::max(distance, kMin));
  return std::log(std::max(2 - distance, kMin) / std::max(distance, kMin)) / 2;
}

// The inverse of ComputeSimilarity.
inline float ConvertToDistance(Metric metric, double similarity) {
  return RoundDistance(metric == Metric::kCosine ? 2 / (1 + std::exp(2 * similarity))
                                                 : std::exp(-similarity));
}

// Approximates the expected maximum of `count` standard normal variables.
inline double EstimateMaxOfNormals(size_t count) {
  return 1.65 * (std::sqrt(std::log(static_cast<float>(count)) + 0.7) - std::sqrt(0.7));
}

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_SIMILARITY_H_
