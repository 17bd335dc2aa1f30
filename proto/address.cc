#include "proto/address.h"

#include <arpa/inet.h>

#include "absl/strings/numbers.h"
#include "proto/text.h"

namespace facespace {

std::optional<HostPort> SplitHostPort(std::string_view address) {
  const size_t colon = address.rfind(':');
  HostPort parts;
  if (colon == 0 || colon == std::string_view::npos ||
      !absl::SimpleAtoi(ToAbsl(address.substr(colon + 1)), &parts.port) || parts.port < 0 ||
      parts.port > 65535) {
    return std::nullopt;
  }
  const bool bracketed = address.front() == '[' && address[colon - 1] == ']';
  parts.host = bracketed ? address.substr(1, colon - 2) : address.substr(0, colon);
  return parts;
}

bool IsLoopback(const std::string& host) {
  in_addr ipv4{};
  in6_addr ipv6{};
  if (inet_pton(AF_INET, host.c_str(), &ipv4) == 1) return ntohl(ipv4.s_addr) >> 24 == 127;
  if (inet_pton(AF_INET6, host.c_str(), &ipv6) == 1) return IN6_IS_ADDR_LOOPBACK(&ipv6);
  return host == "localhost";
}

}  // namespace facespace
