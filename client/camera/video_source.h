// Resolves the SOURCE argument and a password to what FFmpeg opens.

#ifndef FACESPACE_CLIENT_CAMERA_VIDEO_SOURCE_H_
#define FACESPACE_CLIENT_CAMERA_VIDEO_SOURCE_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace facespace {

enum class VideoSourceKind { kFile, kPipe, kDevice, kNetwork };

struct VideoSource {
  VideoSourceKind kind = VideoSourceKind::kFile;
  std::string url;    // For FFmpeg only: it may contain the password.
  std::string label;  // For messages. It has no part of a URL, since any part may be a secret.
};

// `source` is a URL, a path, or "-" for standard input. A non-empty `password` is percent-encoded,
// and replaces each "{password}" in a URL or else follows the URL's user name.
absl::StatusOr<VideoSource> ParseVideoSource(std::string_view source, std::string_view password);

// Reads `file` without its final line break. If `file` is empty, returns FACESPACE_CAMERA_PASSWORD.
absl::StatusOr<std::string> ReadCameraPassword(const std::filesystem::path& file);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_VIDEO_SOURCE_H_
