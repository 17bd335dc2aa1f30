// Reads DATA: a directory with a subdirectory for each subject, or a list of paths and labels.

#ifndef FACESPACE_CORE_TRAIN_DATASET_DATASET_H_
#define FACESPACE_CORE_TRAIN_DATASET_DATASET_H_

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace facespace {

struct LabelledImage {
  std::filesystem::path path;
  std::string label;  // UTF-8 in NFC.
};

struct SkippedFile {
  std::filesystem::path path;
  std::string reason;
};

struct Dataset {
  // In list order, or for a directory in natural order: 2 before 10.
  std::vector<LabelledImage> images;
  std::vector<SkippedFile> skipped;
};

// Lists the images without decoding them, so some may be missing or corrupt. The result has at
// least one. Fails with FILE_NOT_FOUND or DATA_INVALID.
absl::StatusOr<Dataset> ReadDataset(const std::filesystem::path& data);

// Lists the images in `directory` and all below it, with empty labels. There may be none.
Dataset ListUnlabelledImages(const std::filesystem::path& directory);

// Writes a `path;label` list. The paths are absolute, so the list can be moved.
absl::Status WriteList(const std::filesystem::path& list, std::span<const LabelledImage> images);

// For each label, in order of first appearance, the indices of its images.
std::vector<std::vector<size_t>> GroupByLabel(std::span<const LabelledImage> images);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DATASET_DATASET_H_
