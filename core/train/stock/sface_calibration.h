// The recipe for everything in the `sface` model but its network and its face test.

#ifndef FACESPACE_CORE_TRAIN_STOCK_SFACE_CALIBRATION_H_
#define FACESPACE_CORE_TRAIN_STOCK_SFACE_CALIBRATION_H_

#include <string>

#include "core/model/model_file.h"
#include "core/train/methods/training_set.h"

namespace facespace {

// Returns the spec that AssembleSFaceModel completes. The eigenspace is trained on `lfw` alone.
// `utkface` has one image per person, and contributes only means over five or more people.
absl::StatusOr<Spec> BuildSFaceCalibration(std::string onnx, const TrainingSet& lfw,
                                           const TrainingSet& utkface);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_STOCK_SFACE_CALIBRATION_H_
