// Streams a weights file one face at a time, in constant memory. Not thread-safe.

#ifndef FACESPACE_CORE_TRAIN_DATASET_WEIGHTS_FILE_H_
#define FACESPACE_CORE_TRAIN_DATASET_WEIGHTS_FILE_H_

#include <filesystem>
#include <fstream>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "facespace/v1/weights.pb.h"

namespace facespace {

class WeightsReader {
 public:
  static absl::StatusOr<WeightsReader> Open(const std::filesystem::path& path);

  // Returns the next face, with a subject, a model id and finite weights, or nullopt at the end. An
  // invalid line fails with DATA_INVALID and its number, and reading can continue after it.
  absl::StatusOr<std::optional<v1::WeightsRecord>> Next();

  int line() const { return line_; }  // Of the last face or error.

 private:
  explicit WeightsReader(const std::filesystem::path& path);

  std::filesystem::path path_;
  std::ifstream file_;
  std::unique_ptr<char[]> buffer_;
  int line_ = 0;
};

// Nothing appears at the path before Commit. Only the owner can read the file.
class WeightsWriter {
 public:
  static absl::StatusOr<std::unique_ptr<WeightsWriter>> Create(const std::filesystem::path& path);
  ~WeightsWriter();

  absl::Status Write(const v1::WeightsRecord& record);
  absl::Status Commit();

 private:
  WeightsWriter(std::filesystem::path path, std::filesystem::path temporary);

  std::filesystem::path path_;
  std::filesystem::path temporary_;
  std::ofstream file_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DATASET_WEIGHTS_FILE_H_
