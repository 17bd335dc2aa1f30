// The detector's training images.

#ifndef FACESPACE_CORE_TRAIN_DETECTOR_DETECTOR_DATASET_H_
#define FACESPACE_CORE_TRAIN_DETECTOR_DETECTOR_DATASET_H_

#include <filesystem>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/locate/pyramid.h"
#include "core/train/synthetic/rng.h"

namespace facespace {

struct AnnotatedImage {
  Pyramid photo;
  Landmarks landmarks;
};

struct DetectorDataset {
  std::vector<AnnotatedImage> photos;  // Each may also contain faces without annotations.
  std::vector<AnnotatedImage> rendered;
  std::vector<Pyramid> clutter;  // Generated. Any face in it is roughly upright.
  // Only for the robust cascade: a masked copy of each photo, and drawn faces, which are negatives.
  std::vector<AnnotatedImage> masked;
  std::vector<AnnotatedImage> cartoons;
};

// Reads lfw/, lfw-landmarks.csv and lfw-pairs.txt in `data`. Loads the photos of the people in the
// first `folds` folds, and generates `rendered` and `clutter`.
absl::StatusOr<DetectorDataset> LoadDetectorDataset(const std::filesystem::path& data, int folds);

// Generates `masked`, `cartoons` and more `clutter`.
void AddRobustImages(DetectorDataset& dataset);

// Returns the people that LoadDetectorDataset excludes.
absl::StatusOr<std::set<std::string>> ListHeldOutPeople(const std::filesystem::path& data,
                                                        int folds);

template <typename T>
const T& PickRandom(const std::vector<T>& items, Rng& rng) {
  return items[static_cast<size_t>(rng.NextUniform(0, items.size())) % items.size()];
}

// Picks from `rendered`, `masked` or `photos`.
const AnnotatedImage& PickFace(const DetectorDataset& dataset, Rng& rng);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DETECTOR_DETECTOR_DATASET_H_
