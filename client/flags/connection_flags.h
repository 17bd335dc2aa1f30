// The connection flags. Header-only, so that CLI11 is compiled only with each main file.

#ifndef FACESPACE_CLIENT_FLAGS_CONNECTION_FLAGS_H_
#define FACESPACE_CLIENT_FLAGS_CONNECTION_FLAGS_H_

#include <CLI/CLI.hpp>

#include "client/flags/connection.h"

namespace facespace {

// For a flag whose absence selects a default, so that an unset shell variable does not select it.
inline CLI::Validator RequireNonEmpty() {
  return {[](const std::string& value) {
            return std::string(value.empty() ? "must not be empty" : "");
          },
          ""};
}

inline void AddConnectionFlags(CLI::App& app, ConnectionFlags& flags) {
  app.add_option("--server", flags.server, "The server's gRPC address")
      ->type_name("HOST:PORT")
      ->capture_default_str()
      ->envname("FACESPACE_SERVER");
  app.add_option("--key-file", flags.key_file, "Holds the key, instead of FACESPACE_API_KEY")
      ->type_name("FILE")
      ->check(RequireNonEmpty());
  app.add_option("--timeout", flags.timeout_seconds, "For each call, or each response on a stream")
      ->type_name("SECONDS")
      ->capture_default_str()
      ->check(CLI::Range(0.001, 1e6));
  CLI::Option* const tls = app.add_flag("--tls", flags.tls, "Use TLS on loopback too");
  app.add_flag("--plaintext", flags.plaintext, "Use no TLS beyond loopback either")
      ->envname("FACESPACE_PLAINTEXT")
      ->excludes(tls);
  app.add_option("--tls-ca", flags.ca, "Trust this CA instead of the system's")
      ->type_name("PEM")
      ->envname("FACESPACE_TLS_CA");
  CLI::Option* const certificate =
      app.add_option("--tls-cert", flags.certificate, "For mutual TLS");
  certificate->type_name("PEM")->needs(
      app.add_option("--tls-key", flags.private_key, "Its private key")
          ->type_name("PEM")
          ->needs(certificate));
}

}  // namespace facespace

#endif  // FACESPACE_CLIENT_FLAGS_CONNECTION_FLAGS_H_
