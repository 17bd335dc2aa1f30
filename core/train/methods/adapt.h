// Adaptation of a pretrained model to a small set, which could not train a model by itself.

#ifndef FACESPACE_CORE_TRAIN_METHODS_ADAPT_H_
#define FACESPACE_CORE_TRAIN_METHODS_ADAPT_H_

#include <optional>
#include <string>

#include "core/model/model_file.h"
#include "core/train/methods/training_set.h"

namespace facespace {

struct Adaptation {
  Spec::Channel channel;
  v1::MatchCalibration calibration;
  Spec::FaceTest face_test;  // Its distances are still those of the base model's face space.
  std::string network_name;
};

// Returns nothing if training from scratch is preferable: the options request it, the set is large,
// or its images are not whole human faces. With `options.base`, fails with DATA_INVALID instead.
absl::StatusOr<std::optional<Adaptation>> Adapt(const TrainingSet& set, InputKind input,
                                                const TrainOptions& options);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_ADAPT_H_
