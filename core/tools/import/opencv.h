// Reads the files that OpenCV's EigenFaceRecognizer and FisherFaceRecognizer save.

#ifndef FACESPACE_CORE_TOOLS_IMPORT_OPENCV_H_
#define FACESPACE_CORE_TOOLS_IMPORT_OPENCV_H_

#include <filesystem>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/train/methods/linear_model.h"

namespace facespace {

struct OpenCvRecognizer {
  LinearModel linear;
  std::vector<std::string> subjects;  // Per person: the name, or else the numeric label.
  float threshold = std::numeric_limits<float>::infinity();  // OpenCV's rejection distance.
};

// Reads YAML, XML or JSON, optionally gzipped. The file does not record the image size, so if
// `size` is unset it is inferred from the mean face. Returns FILE_NOT_FOUND, MODEL_INVALID,
// LIMIT_EXCEEDED, or INVALID_REQUEST if the size is wrong or ambiguous.
absl::StatusOr<OpenCvRecognizer> ReadOpenCvRecognizer(const std::filesystem::path& file,
                                                      std::optional<Size> size);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_IMPORT_OPENCV_H_
