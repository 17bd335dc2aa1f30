// Seeded random vectors, from typical and edge-case distributions.

#ifndef FACESPACE_TESTS_CORE_SEARCH_VECTORS_H_
#define FACESPACE_TESTS_CORE_SEARCH_VECTORS_H_

#include <cmath>
#include <random>
#include <vector>

#include "core/model/matching.h"

namespace facespace {

inline constexpr Metric kMetrics[] = {Metric::kL2, Metric::kL1, Metric::kCosine};

enum class Distribution {
  kIsotropic,
  kDecaying,  // A decaying spectrum, as of eigenfaces, so that scans stop early.
  kOffset,    // A tight cluster far from the origin.
  kLattice,   // Small integers, so that distances tie.
  kHuge,
  kTiny,   // Subnormal.
  kMixed,  // Typical vectors mixed with zeros, duplicates and extreme magnitudes.
};

inline constexpr Distribution kDistributions[] = {Distribution::kIsotropic, Distribution::kDecaying,
                                                  Distribution::kOffset,    Distribution::kLattice,
                                                  Distribution::kHuge,      Distribution::kTiny,
                                                  Distribution::kMixed};

class VectorSource {
 public:
  VectorSource(Distribution distribution, int size, unsigned seed)
      : distribution_(distribution), last_(size), random_(seed) {}

  std::vector<float> Next() {
    const unsigned special_case = distribution_ == Distribution::kMixed ? random_() % 16 : 16;
    if (special_case == 0) return last_;
    float scale = special_case == 1 ? 0 : 1;
    if (special_case == 2) scale = std::pow(10.0F, static_cast<float>(random_() % 80) - 42);
    for (size_t i = 0; i < last_.size(); ++i) last_[i] = scale * Value(i);
    return last_;
  }

 private:
  float Value(size_t index) {
    const float value = normal_(random_);
    switch (distribution_) {
      case Distribution::kDecaying:
        return value / static_cast<float>(index + 1);
      case Distribution::kOffset:
        return 1000 + value / 100;
      case Distribution::kLattice:
        return std::round(value * 0.6F);
      case Distribution::kHuge:
        return std::tanh(value) * 3e38F;
      case Distribution::kTiny:
        return value * 1e-43F;
      default:
        return value;
    }
  }

  Distribution distribution_;
  std::vector<float> last_;
  std::mt19937 random_;
  std::normal_distribution<float> normal_;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_CORE_SEARCH_VECTORS_H_
