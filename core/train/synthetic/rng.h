// A small deterministic random number generator. The standard distributions differ between
// libraries, and seeding a Mersenne Twister costs more than rendering a small face.

#ifndef FACESPACE_CORE_TRAIN_SYNTHETIC_RNG_H_
#define FACESPACE_CORE_TRAIN_SYNTHETIC_RNG_H_

#include <cstdint>
#include <initializer_list>

namespace facespace {

class Rng {
 public:
  Rng(std::initializer_list<int> seeds) {
    for (const int seed : seeds) state_ = Next() ^ static_cast<uint32_t>(seed);
  }

  float NextUniform(float low, float high) {
    return low + (high - low) * static_cast<float>(Next() >> 40) * 0x1p-24F;
  }

  bool NextBernoulli(float probability) { return NextUniform(0, 1) < probability; }

  // Approximately normal, with mean 0 and variance 1: the sum of three uniform variates.
  float NextGaussian() {
    const uint64_t bits = Next();
    const auto sum = static_cast<int>((bits & 0xFFFF) + ((bits >> 16) & 0xFFFF) + (bits >> 48));
    return static_cast<float>(sum) * 0x1p-15F - 3;
  }

 private:
  // SplitMix64 (Steele, Lea and Flood 2014).
  uint64_t Next() {
    uint64_t bits = state_ += 0x9E3779B97F4A7C15;
    bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9;
    bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EB;
    return bits ^ (bits >> 31);
  }

  uint64_t state_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_SYNTHETIC_RNG_H_
