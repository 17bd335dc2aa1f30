// Fits the part of a calibration that penalises covered, blurred and atypical faces.

#ifndef FACESPACE_CORE_TRAIN_METHODS_QUALITY_MODEL_H_
#define FACESPACE_CORE_TRAIN_METHODS_QUALITY_MODEL_H_

#include "core/model/model_file.h"
#include "core/train/methods/training_set.h"

namespace facespace {

// A cohort or a quality model of fewer training people would describe only those individuals.
inline constexpr int kMinPopulationSize = 200;

// `spec` takes photos and satisfies SupportsQualityModel. `set` holds mostly good photos.
// Deterministic.
absl::StatusOr<v1::QualityModel> FitQualityModel(Spec spec, const TrainingSet& set);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_QUALITY_MODEL_H_
