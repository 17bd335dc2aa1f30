// Reads the face collection of a running CompreFace through its REST API.

#ifndef FACESPACE_CLIENT_CLI_COMPREFACE_SOURCE_H_
#define FACESPACE_CLIENT_CLI_COMPREFACE_SOURCE_H_

#include <chrono>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "client/cli/http_client.h"
#include "core/base/progress.h"

namespace facespace {

struct CompreFacePicture {
  std::string image_id;
  std::string subject;
  std::string url;
};

// Each request is retried a few times if the server is unreachable or overloaded, and then fails
// with SERVER_UNAVAILABLE. Other failures are KEY_INVALID or DATA_INVALID.
class CompreFaceSource {
 public:
  // `url` is what precedes /api/v1, and `api_key` is one line. Fails with INVALID_REQUEST, or as
  // HttpClient::Create does.
  static absl::StatusOr<CompreFaceSource> Open(const std::string& url, const std::string& api_key,
                                               std::chrono::milliseconds timeout);

  absl::StatusOr<std::vector<std::string>> ListSubjects();

  // Fails unless the pages hold as many distinct pictures as the server counts.
  absl::StatusOr<std::vector<CompreFacePicture>> ListPictures(const Progress& progress);

  absl::StatusOr<std::string> DownloadPicture(const CompreFacePicture& picture);

 private:
  CompreFaceSource(HttpClient http, std::string api_url)
      : http_(std::move(http)), api_url_(std::move(api_url)) {}

  absl::StatusOr<std::string> FetchBody(const std::string& url);

  HttpClient http_;
  std::string api_url_;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_COMPREFACE_SOURCE_H_
