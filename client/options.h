// Connection options of a client.

#ifndef FACESPACE_CLIENT_OPTIONS_H_
#define FACESPACE_CLIENT_OPTIONS_H_

#include <chrono>
#include <string>

namespace facespace {

enum class Security {
  kAutomatic,  // TLS, unless the server is on loopback and no PEM text is given.
  kTls,
  kPlaintext,
};

struct ClientOptions {
  std::string server = "127.0.0.1:50051";
  std::string api_key{};

  // Bounds a call with all its attempts, and on a stream each write and each response that is due.
  // ActivateModel and the first chunk of an archive have no deadline. Keepalive pings fail any call
  // about 30 s after the server stops responding.
  std::chrono::milliseconds deadline = std::chrono::minutes(2);
  int attempts = 5;

  Security security = Security::kAutomatic;
  std::string ca_pem{};           // Empty for the system's CAs.
  std::string certificate_pem{};  // These two are for mutual TLS.
  std::string private_key_pem{};
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_OPTIONS_H_
