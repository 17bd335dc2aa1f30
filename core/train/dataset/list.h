// Reads a list of images and their subjects, with control over its columns.

#ifndef FACESPACE_CORE_TRAIN_DATASET_LIST_H_
#define FACESPACE_CORE_TRAIN_DATASET_LIST_H_

#include <filesystem>
#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/train/dataset/dataset.h"

namespace facespace {

// A column is named by its heading, ignoring case and accents, or by its 1-based number.
struct ListOptions {
  std::string subject_column{};  // If empty, it is inferred. An ambiguous choice is an error.
  std::string image_column{};    // Likewise.
  std::vector<std::string> ignored_columns{};

  // Reads the other columns as subject metadata, and fails if two rows of one subject disagree.
  bool read_metadata = false;
};

using SubjectMetadata = std::map<std::string, std::string>;

struct ImageList {
  Dataset dataset;
  std::string subject_column;  // Its heading, or "column N" if it has none.
  std::string image_column;

  // These are filled only with ListOptions::read_metadata.
  std::map<std::string, SubjectMetadata> metadata;  // By label.
  std::vector<std::string> metadata_columns;
  // Those metadata columns in which a different value suggests a different person.
  std::vector<std::string> distinguishing_columns;
  std::vector<std::string> per_image_columns;  // Vary within a subject, so they are not metadata.
};

// A row without an image goes to `dataset.skipped`. Fails as ReadDataset does.
absl::StatusOr<ImageList> ReadImageList(const std::filesystem::path& list,
                                        const ListOptions& options);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DATASET_LIST_H_
