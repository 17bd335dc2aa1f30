#include "core/tools/experiments/synthetic_dataset.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/base/parallel.h"
#include "core/train/methods/train.h"
#include "proto/errors.h"

namespace facespace {

std::vector<RenderParams> MakeLightGrid(int low_deg, int high_deg) {
  std::vector<RenderParams> shots;
  for (int elevation = -high_deg; elevation <= high_deg; elevation += 15) {
    for (int azimuth = -high_deg; azimuth <= high_deg; azimuth += 15) {
      if (std::max(std::abs(azimuth), std::abs(elevation)) < low_deg) continue;
      shots.push_back({.light_azimuth_deg = static_cast<float>(azimuth),
                       .light_elevation_deg = static_cast<float>(elevation),
                       .bare = true});
    }
  }
  return shots;
}

std::vector<SyntheticSample> RenderSamples(int seed, std::span<const RenderParams> shots,
                                           int round) {
  std::vector<SyntheticSample> samples(kSyntheticPeople * shots.size());
  ParallelFor(samples.size(), [&](size_t i) {
    SyntheticSample& sample = samples[i];
    sample.person = static_cast<int>(i / shots.size());
    sample.shot = shots[i % shots.size()];
    sample.shot.take = round * 1000 + static_cast<int>(i % shots.size());
    sample.crop.image = RenderFace(seed * kSyntheticPeople + sample.person, sample.shot).image;
  });
  return samples;
}

std::vector<SyntheticSample> RenderGallery(int seed) {
  return RenderSamples(seed, MakeLightGrid(0, 15), 0);
}

absl::StatusOr<std::shared_ptr<const Model>> TrainOnSamples(
    std::span<const SyntheticSample> samples, TrainOptions options) {
  std::vector<Example> examples;
  std::vector<Crop> crops;
  for (const SyntheticSample& sample : samples) {
    examples.push_back({Cat(sample.person)});
    crops.push_back(sample.crop);
  }
  options.calibrate = false;
  FS_ASSIGN_OR_RETURN(const TrainedModel trained,
                      Train({std::move(examples), std::move(crops)}, options));
  return Model::Parse(trained.bytes);
}

}  // namespace facespace
