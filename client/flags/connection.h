// Resolves a command's server address, key and TLS files.

#ifndef FACESPACE_CLIENT_FLAGS_CONNECTION_H_
#define FACESPACE_CLIENT_FLAGS_CONNECTION_H_

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "client/options.h"

namespace facespace {

struct ConnectionFlags {
  std::string server = ClientOptions().server;
  std::filesystem::path key_file;
  double timeout_seconds = 120;
  bool tls = false;
  bool plaintext = false;
  std::filesystem::path ca;
  std::filesystem::path certificate;
  std::filesystem::path private_key;
};

// Reads the files that `flags` names. If no key is given and the server is on loopback, uses that
// server's admin key, which is never sent to another address.
absl::StatusOr<ClientOptions> ReadClientOptions(const ConnectionFlags& flags);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_FLAGS_CONNECTION_H_
