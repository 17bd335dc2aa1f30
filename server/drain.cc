#include "server/drain.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <cerrno>
#include <filesystem>

#include "proto/errors.h"

namespace facespace {
namespace {

// The family of a socket that listens on `port`, or else AF_UNSPEC.
int GetListeningFamily(int socket, int port) {
  int is_listening = 0;
  socklen_t is_listening_size = sizeof(is_listening);
  sockaddr_in6 address{};  // IPv4 has the family and the port at the same offsets.
  socklen_t address_size = sizeof(address);
  const bool found =
      getsockopt(socket, SOL_SOCKET, SO_ACCEPTCONN, &is_listening, &is_listening_size) == 0 &&
      is_listening != 0 &&
      getsockname(socket, reinterpret_cast<sockaddr*>(&address), &address_size) == 0 &&
      ntohs(address.sin6_port) == port;
  return found ? address.sin6_family : AF_UNSPEC;
}

}  // namespace

absl::Status IgnoreNewConnections(int port) {
  // The listener then drops packets with a lower TTL, and systems send 64 or 128.
  // Unlike a socket filter, this needs no privilege.
  constexpr int kMinTtl = 255;
  std::error_code error;
  const auto set_min_ttl = [&](int socket, int level, int option) {
    if (setsockopt(socket, level, option, &kMinTtl, sizeof(kMinTtl)) != 0) {
      error.assign(errno, std::system_category());
    }
  };
  // gRPC does not expose its listening socket.
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error)) {
    const int socket = std::stoi(entry.path().filename());
    const int family = GetListeningFamily(socket, port);
    if (family == AF_INET || family == AF_INET6) set_min_ttl(socket, IPPROTO_IP, IP_MINTTL);
    if (family == AF_INET6) set_min_ttl(socket, IPPROTO_IPV6, IPV6_MINHOPCOUNT);
  }
  if (!error) return absl::OkStatus();
  return Error(v1::SERVER_UNAVAILABLE, "cannot stop accepting connections: ", error.message());
}

}  // namespace facespace
