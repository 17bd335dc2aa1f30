// Negative samples for the detector's networks.
//
// The background of a news photo often has faces without annotations. So negatives come from images
// rotated too far to show an upright face, and from parts of the annotated face and its body.

#ifndef FACESPACE_CORE_TRAIN_DETECTOR_NEGATIVE_SAMPLES_H_
#define FACESPACE_CORE_TRAIN_DETECTOR_NEGATIVE_SAMPLES_H_

#include <functional>
#include <vector>

#include "core/locate/proposal.h"
#include "core/train/detector/detector_dataset.h"

namespace facespace {

struct NegativeSample {
  const Pyramid* photo;
  SimilarityTransform frame;
};

std::vector<NegativeSample> SampleRandomNegatives(const DetectorDataset& dataset, int count,
                                                  Rng& rng);

using DetectFunction = std::function<std::vector<Detection>(const Pyramid&, const SearchRange&)>;

// Returns the false positives of `find` in `scenes` random views of `dataset`.
std::vector<NegativeSample> MineHardNegatives(const DetectorDataset& dataset,
                                              const DetectFunction& find, int scenes, Rng& rng);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DETECTOR_NEGATIVE_SAMPLES_H_
