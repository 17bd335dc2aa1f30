// The synthetic data set that the experiments share.

#ifndef FACESPACE_CORE_TOOLS_EXPERIMENTS_SYNTHETIC_DATASET_H_
#define FACESPACE_CORE_TOOLS_EXPERIMENTS_SYNTHETIC_DATASET_H_

#include <memory>
#include <span>
#include <vector>

#include "core/model/model.h"
#include "core/train/methods/options.h"
#include "core/train/synthetic/render.h"

namespace facespace {

inline constexpr int kSyntheticPeople = 20;

struct SyntheticSample {
  int person = 0;  // Zero-based index among one seed's people.
  RenderParams shot;
  Crop crop;
};

// Returns parameters for each light on a 15-degree grid whose larger angle is in the given range.
std::vector<RenderParams> MakeLightGrid(int low_deg, int high_deg);

// Renders each of the seed's people with each of `shots`. `round` seeds the noise and jitter.
std::vector<SyntheticSample> RenderSamples(int seed, std::span<const RenderParams> shots,
                                           int round);

// Renders nine images of each person, lit from within 15 degrees of frontal.
std::vector<SyntheticSample> RenderGallery(int seed);

// Trains an uncalibrated model.
absl::StatusOr<std::shared_ptr<const Model>> TrainOnSamples(
    std::span<const SyntheticSample> samples, TrainOptions options);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_EXPERIMENTS_SYNTHETIC_DATASET_H_
