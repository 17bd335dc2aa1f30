#include "client/camera/ffmpeg.h"

#include <array>
#include <cerrno>

#include "proto/errors.h"

namespace facespace {

absl::Status CheckAvResult(int result, std::string_view action) {
  if (result >= 0) return absl::OkStatus();
  if (result == AVERROR_HTTP_UNAUTHORIZED || result == AVERROR_HTTP_FORBIDDEN) {
    return Error(v1::KEY_INVALID, "cannot ", action, ": the camera refused the user or password");
  }
  std::array<char, AV_ERROR_MAX_STRING_SIZE> text{};
  av_strerror(result, text.data(), text.size());
  return Error(result == AVERROR(ENOENT) ? v1::FILE_NOT_FOUND : v1::DATA_INVALID, "cannot ", action,
               ": ", text.data());
}

}  // namespace facespace
