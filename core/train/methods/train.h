// From labelled crops to a model file. The same input gives the same model on one machine.

#ifndef FACESPACE_CORE_TRAIN_METHODS_TRAIN_H_
#define FACESPACE_CORE_TRAIN_METHODS_TRAIN_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/progress.h"
#include "core/train/methods/options.h"
#include "core/train/methods/training_set.h"

namespace facespace {

struct TrainSummary {
  size_t images = 0;
  size_t people = 0;
  Size size;                            // What the whole face is resampled to.
  size_t resized = 0;                   // Aligned images that were not of the most common size.
  int dimensions = 0;                   // Weights for each face.
  std::optional<double> variance_kept;  // Where the weights are principal components.
  int folds = 0;                        // Of cross-validation by person. 0 if there was none.
  std::vector<std::string> notes;       // Sentences for the user, such as a warning of thin data.
};

struct TrainedModel {
  std::string bytes;  // For Model::Parse, or a file.
  TrainSummary summary;
};

// INVALID_REQUEST, naming the flag, for options that no data could satisfy. Train checks this too.
absl::Status CheckOptions(const TrainOptions& options);

// The crops are all aligned or all from photos, and that decides what the model takes. Fails with
// DATA_INVALID, saying what is missing, where the method cannot be trained on `set`.
absl::StatusOr<TrainedModel> Train(const TrainingSet& set, const TrainOptions& options,
                                   const Progress& progress = {});

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_TRAIN_H_
