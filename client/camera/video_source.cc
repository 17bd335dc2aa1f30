#include "client/camera/video_source.h"

#include <Poco/URI.h>

#include <algorithm>
#include <cstdlib>
#include <system_error>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_replace.h"
#include "core/base/file.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr char kPasswordPlaceholder[] = "{password}";

absl::StatusOr<std::string> InsertPassword(std::string url, std::string_view password) {
  const bool has_placeholder = url.contains(kPasswordPlaceholder);
  if (password.empty()) {
    if (!has_placeholder) return url;
    return Error(v1::INVALID_REQUEST, "SOURCE has ", kPasswordPlaceholder,
                 ", so it needs --password-file or FACESPACE_CAMERA_PASSWORD");
  }
  std::string encoded;
  Poco::URI::encode(std::string(password), ":/?#[]@&=+;,$", encoded);
  if (has_placeholder) return absl::StrReplaceAll(url, {{kPasswordPlaceholder, encoded}});

  const size_t start = url.find("://") + 3;
  const std::string authority = url.substr(start, url.find_first_of("/?#", start) - start);
  const size_t user_end = authority.rfind('@');
  if (user_end == std::string::npos || authority.find(':') < user_end) {
    return Error(v1::INVALID_REQUEST,
                 "a password is given, so SOURCE needs a user without one, as in "
                 "rtsp://USER@HOST/PATH, or the placeholder ",
                 kPasswordPlaceholder);
  }
  return url.insert(start + user_end, ":" + encoded);
}

}  // namespace

absl::StatusOr<VideoSource> ParseVideoSource(std::string_view source, std::string_view password) {
  if (source == "-") return VideoSource{VideoSourceKind::kPipe, "pipe:0", "standard input"};
  const std::string_view scheme = source.substr(0, source.find("://"));
  if (scheme != source && std::ranges::all_of(scheme, absl::ascii_isalnum)) {
    const std::string lower_scheme = absl::AsciiStrToLower(ToAbsl(scheme));
    const std::string_view rest = source.substr(scheme.size());
    if (lower_scheme == "file") return ParseVideoSource(rest.substr(3), password);
    FS_ASSIGN_OR_RETURN(std::string url, InsertPassword(Cat(lower_scheme, rest), password));
    return VideoSource{VideoSourceKind::kNetwork, std::move(url), "the camera's URL"};
  }

  std::error_code ignored;
  const std::filesystem::file_status status = std::filesystem::status(source, ignored);
  // A mistyped URL is taken for a path.
  const bool may_be_url = !exists(status) && source.find_first_of(":@?") != std::string_view::npos;
  const std::string label = may_be_url ? "SOURCE as a file" : std::string(source);
  if (is_character_file(status) || (!exists(status) && source.starts_with("/dev/v"))) {
    return VideoSource{VideoSourceKind::kDevice, std::string(source), label};
  }
  // The prefix keeps FFmpeg from reading a name with a colon as a protocol.
  return VideoSource{is_fifo(status) ? VideoSourceKind::kPipe : VideoSourceKind::kFile,
                     Cat("file:", source), label};
}

absl::StatusOr<std::string> ReadCameraPassword(const std::filesystem::path& file) {
  constexpr size_t kMaxPasswordFileBytes = 1024;
  if (file.empty()) {
    const char* const password = std::getenv("FACESPACE_CAMERA_PASSWORD");
    return password != nullptr ? password : "";
  }
  FS_ASSIGN_OR_RETURN(std::string password, ReadFile(file, kMaxPasswordFileBytes));
  password.erase(password.find_last_not_of("\r\n") + 1);
  return password;
}

}  // namespace facespace
