// Parsing of network addresses in flags and options.

#ifndef FACESPACE_PROTO_ADDRESS_H_
#define FACESPACE_PROTO_ADDRESS_H_

#include <optional>
#include <string>
#include <string_view>

namespace facespace {

struct HostPort {
  std::string host;  // Without brackets.
  int port = 0;
};

// Returns nullopt unless `address` has the form HOST:PORT.
std::optional<HostPort> SplitHostPort(std::string_view address);

// Returns true for "localhost" or a numeric loopback address. Does no DNS lookup.
bool IsLoopback(const std::string& host);

}  // namespace facespace

#endif  // FACESPACE_PROTO_ADDRESS_H_
