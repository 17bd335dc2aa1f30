// The HTTP listener's TLS credentials, reloaded when their files change.

#ifndef FACESPACE_SERVER_HTTP_CERTIFICATES_H_
#define FACESPACE_SERVER_HTTP_CERTIFICATES_H_

#include <gnutls/gnutls.h>

#include <chrono>
#include <memory>
#include <mutex>

#include "absl/status/status.h"
#include "server/dispatch/endpoint.h"

namespace facespace {

// Thread-safe.
class Certificates {
 public:
  using Credentials = std::shared_ptr<gnutls_certificate_credentials_st>;

  explicit Certificates(TlsFiles files) : files_(std::move(files)) {}

  // Reads the files, unless that was done within the last second. If they cannot be used, as when
  // only one of a pair has been replaced, the earlier credentials stay.
  absl::Status Refresh();

  // Must precede the session's handshake, and follow a successful Refresh. The caller keeps the
  // result for as long as the session is in use.
  Credentials ConfigureSession(gnutls_session_t session);

 private:
  const TlsFiles files_;
  std::mutex mutex_;
  std::chrono::steady_clock::time_point next_read_;
  Credentials credentials_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_HTTP_CERTIFICATES_H_
