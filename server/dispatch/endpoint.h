// A transport's listening address and TLS files.

#ifndef FACESPACE_SERVER_DISPATCH_ENDPOINT_H_
#define FACESPACE_SERVER_DISPATCH_ENDPOINT_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"

namespace facespace {

// PEM files, which a transport reads again when they change.
struct TlsFiles {
  bool enabled() const { return !certificate.empty(); }

  std::filesystem::path certificate;  // With its chain.
  std::filesystem::path key;
  std::filesystem::path client_ca;  // If set, clients must present a certificate that it signed.
};

// Fails with INVALID_REQUEST or a file's error, unless the files are absent or usable together.
absl::Status CheckTlsFiles(const TlsFiles& files);

struct Endpoint {
  std::string Address() const;  // HOST:PORT.

  std::string host;  // A numeric address, without brackets.
  int port = 0;      // 0 asks for any free port.
  bool loopback = false;
};

// Resolves HOST:PORT and checks that it can be listened on. Fails with INVALID_REQUEST or IN_USE,
// naming `flag`.
absl::StatusOr<Endpoint> ResolveEndpoint(const std::string& address, std::string_view flag);

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_ENDPOINT_H_
