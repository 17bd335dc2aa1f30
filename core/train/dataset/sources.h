// Reads DATA from a directory tree. Internal to ReadDataset.

#ifndef FACESPACE_CORE_TRAIN_DATASET_SOURCES_H_
#define FACESPACE_CORE_TRAIN_DATASET_SOURCES_H_

#include <filesystem>
#include <optional>
#include <string>

#include "core/train/dataset/dataset.h"

namespace facespace {

absl::StatusOr<Dataset> ReadDirectory(const std::filesystem::path& directory);

// The reason to skip a file or directory of this name, if any. Image formats are detected from
// content, so any other name may be an image.
std::optional<std::string> GetSkipReason(const std::filesystem::path& path);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DATASET_SOURCES_H_
