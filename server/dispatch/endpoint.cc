#include "server/dispatch/endpoint.h"

#include <netdb.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <memory>

#include "proto/address.h"
#include "proto/errors.h"

namespace facespace {
namespace {

absl::Status MakeTlsFileError(std::string_view flag, const std::filesystem::path& path) {
  const auto code = ERR_get_error();
  const char* const cause =
      ERR_SYSTEM_ERROR(code) ? std::strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
  ERR_clear_error();
  return Error(v1::INVALID_REQUEST, "cannot use ", flag, " ", path.string(), ": ",
               cause != nullptr ? cause : "it is not in PEM form");
}

// The errno of binding to `address`, or 0.
int TryBind(const addrinfo& address) {
  const int socket_fd = socket(address.ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (socket_fd < 0) return errno;
  const int on = 1;
  setsockopt(socket_fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
  const int error = bind(socket_fd, address.ai_addr, address.ai_addrlen) == 0 ? 0 : errno;
  close(socket_fd);
  return error;
}

}  // namespace

absl::Status CheckTlsFiles(const TlsFiles& files) {
  if (files.certificate.empty() && files.key.empty() && files.client_ca.empty()) {
    return absl::OkStatus();
  }
  if (files.certificate.empty() || files.key.empty()) {
    return Error(v1::INVALID_REQUEST, "TLS needs both --tls-cert and --tls-key");
  }
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> tls(SSL_CTX_new(TLS_server_method()),
                                                              SSL_CTX_free);
  SSL_CTX_set_default_passwd_cb(tls.get(), [](char*, int, int, void*) { return -1; });
  if (SSL_CTX_use_certificate_chain_file(tls.get(), files.certificate.c_str()) != 1) {
    return MakeTlsFileError("--tls-cert", files.certificate);
  }
  if (SSL_CTX_use_PrivateKey_file(tls.get(), files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
      SSL_CTX_check_private_key(tls.get()) != 1) {
    return MakeTlsFileError("--tls-key", files.key);
  }
  if (!files.client_ca.empty() &&
      SSL_CTX_load_verify_file(tls.get(), files.client_ca.c_str()) != 1) {
    return MakeTlsFileError("--tls-client-ca", files.client_ca);
  }
  return absl::OkStatus();
}

std::string Endpoint::Address() const {
  return host.contains(':') ? Cat("[", host, "]:", port) : Cat(host, ":", port);
}

absl::StatusOr<Endpoint> ResolveEndpoint(const std::string& address, std::string_view flag) {
  const std::optional<HostPort> parts = SplitHostPort(address);
  if (!parts) {
    return Error(v1::INVALID_REQUEST, flag,
                 " must be HOST:PORT, such as 127.0.0.1:50051, and not \"", address, "\"");
  }
  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* addresses = nullptr;
  // Clients try both families for "localhost", and not every machine has IPv6.
  const std::string host = parts->host == "localhost" ? "127.0.0.1" : parts->host;
  if (const int error = getaddrinfo(host.c_str(), Cat(parts->port).c_str(), &hints, &addresses)) {
    return Error(v1::INVALID_REQUEST, flag, " ", address, ": ", gai_strerror(error));
  }
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> resolved(addresses, freeaddrinfo);
  if (const int error = TryBind(*resolved); error == EADDRINUSE) {
    return Error(v1::IN_USE, "port ", parts->port, " is already in use on ", parts->host,
                 "; stop the program that has it, or choose another with ", flag);
  } else if (error != 0) {
    return Error(v1::INVALID_REQUEST, "cannot listen on ", address, ": ", std::strerror(error));
  }
  char numeric[NI_MAXHOST] = "";
  getnameinfo(resolved->ai_addr, resolved->ai_addrlen, numeric, sizeof(numeric), nullptr, 0,
              NI_NUMERICHOST);
  return Endpoint{numeric, parts->port, IsLoopback(numeric)};
}

}  // namespace facespace
