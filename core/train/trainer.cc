#include "core/train/trainer.h"

#include <utility>

#include "core/train/dataset/dataset.h"
#include "core/train/methods/train.h"
#include "core/train/methods/training_set.h"
#include "proto/errors.h"

namespace facespace {

absl::StatusOr<TrainingResult> TrainFromPath(const std::filesystem::path& data_path,
                                             const TrainOptions& options,
                                             const Progress& progress) {
  FS_RETURN_IF_ERROR(CheckOptions(options));
  FS_ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(data_path));
  FS_ASSIGN_OR_RETURN(const LoadedSet loaded, LoadTrainingSet(dataset, options, progress));
  FS_ASSIGN_OR_RETURN(TrainedModel trained, Train(loaded.set, options, progress));

  TrainingResult result;
  result.model_bytes = std::move(trained.bytes);
  result.summary.image_count = trained.summary.images;
  result.summary.person_count = trained.summary.people;
  result.summary.dimensions = trained.summary.dimensions;
  result.summary.warnings = std::move(trained.summary.notes);
  for (const auto& [path, reason] : loaded.skipped) {
    result.summary.skipped_files.push_back(Cat(path.string(), ": ", reason));
  }
  return result;
}

}  // namespace facespace
