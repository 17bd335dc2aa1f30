// Fetches URLs with libcurl.

#ifndef FACESPACE_CLIENT_CLI_HTTP_CLIENT_H_
#define FACESPACE_CLIENT_CLI_HTTP_CLIENT_H_

#include <chrono>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

namespace facespace {

struct HttpReply {
  long status = 0;
  std::string body;
};

// Reuses its connection. It follows no redirect, so `header` reaches only the URLs that it is
// given. Not thread-safe.
class HttpClient {
 public:
  // Loads libcurl, which the command does not link: its 30 libraries would slow the start of every
  // subcommand. `header` is a line such as "name: value". Fails with FILE_NOT_FOUND.
  static absl::StatusOr<HttpClient> Create(const std::string& header,
                                           std::chrono::milliseconds timeout);
  HttpClient(HttpClient&& other) noexcept;
  ~HttpClient();

  // Takes an http or https URL. Fails with SERVER_UNAVAILABLE if no complete reply arrives, or with
  // LIMIT_EXCEEDED for a body of more than kMaxMessageBytes.
  absl::StatusOr<HttpReply> Get(const std::string& url);

 private:
  struct Impl;
  explicit HttpClient(std::unique_ptr<Impl> impl);

  std::unique_ptr<Impl> impl_;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_HTTP_CLIENT_H_
