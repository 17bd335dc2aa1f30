// The recipe for the stock model's cohort and quality model.

#ifndef FACESPACE_CORE_TRAIN_STOCK_STOCK_CALIBRATION_H_
#define FACESPACE_CORE_TRAIN_STOCK_STOCK_CALIBRATION_H_

#include "core/model/model_file.h"
#include "core/train/methods/training_set.h"

namespace facespace {

// UTKFace has a directory per demographic group and one image per person. In each directory, sorted
// bytewise by name, the images at even indices form the cohort and the others the test set.
struct UtkFaceSplit {
  Dataset cohort;
  Dataset test;
};

UtkFaceSplit SplitUtkFace(Dataset dataset);

// Crops the images, and labels each as a person of its own.
absl::StatusOr<TrainingSet> LoadUtkFacePeople(Dataset dataset);

// Returns the calibration of `spec` with a new cohort and quality model. `lfw` is the model's
// training set, and `utkface_cohort` is UtkFaceSplit::cohort.
absl::StatusOr<v1::MatchCalibration> BuildStockCalibration(const Spec& spec, const TrainingSet& lfw,
                                                           Dataset utkface_cohort);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_STOCK_STOCK_CALIBRATION_H_
