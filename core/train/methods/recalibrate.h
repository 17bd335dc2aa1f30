// Calibration of an existing model on new people.

#ifndef FACESPACE_CORE_TRAIN_METHODS_RECALIBRATE_H_
#define FACESPACE_CORE_TRAIN_METHODS_RECALIBRATE_H_

#include <string>
#include <string_view>

#include "core/model/model_file.h"
#include "core/train/methods/training_set.h"

namespace facespace {

// Returns a model file that projects as `model_file` does, with thresholds estimated from `set`.
// Under the cosine metric, centroids of `set` join the cohort. The model must not have been trained
// on these people, and the crops must be of its input kind. Fails with DATA_INVALID for fewer than
// two people, or as ReadModelFile does.
absl::StatusOr<std::string> Recalibrate(std::string_view model_file, const TrainingSet& set);
absl::StatusOr<std::string> Recalibrate(Spec spec, const TrainingSet& set);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_RECALIBRATE_H_
