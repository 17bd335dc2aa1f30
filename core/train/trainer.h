// The public training interface: labelled images in, a model file's contents out.

#ifndef FACESPACE_CORE_TRAIN_TRAINER_H_
#define FACESPACE_CORE_TRAIN_TRAINER_H_

#include <cstddef>
#include <filesystem>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/progress.h"
#include "core/train/methods/options.h"

namespace facespace {

struct TrainingResult {
  struct Summary {
    size_t image_count = 0;  // Images that were used.
    size_t person_count = 0;
    int dimensions = 0;                      // Length of the model's weight vectors.
    std::vector<std::string> skipped_files;  // Each as "PATH: REASON".
    std::vector<std::string> warnings;       // For example, that the data set is very small.
  };

  std::string model_bytes;  // For Model::Parse, or to be written as a model file.
  Summary summary;
};

// Trains the model that `facespace-model train` would. `data_path` is a directory with one
// subdirectory of images per person, or a list of paths and labels. Unreadable images are skipped.
//
// Blocks until training is complete, and uses all cores. `progress`, if set, is called from
// several threads. Returns INVALID_REQUEST for inconsistent `options`, FILE_NOT_FOUND if
// `data_path` does not exist, and DATA_INVALID if the data is insufficient for the method.
absl::StatusOr<TrainingResult> TrainFromPath(const std::filesystem::path& data_path,
                                             const TrainOptions& options = {},
                                             const Progress& progress = {});

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_TRAINER_H_
