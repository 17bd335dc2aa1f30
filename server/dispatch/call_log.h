// The log line of a call that has ended.

#ifndef FACESPACE_SERVER_DISPATCH_CALL_LOG_H_
#define FACESPACE_SERVER_DISPATCH_CALL_LOG_H_

#include <chrono>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"

namespace facespace {

struct CallLogEntry {
  std::string_view method;
  std::string_view request_id;  // A random one is logged if it is empty.
  int64_t key_id;               // kAnonymousKeyId if the call had no valid key.
  std::chrono::steady_clock::time_point start_time;
  const std::function<std::string()>& get_client_address;  // May be null.
};

// The level depends on `status`: error for the server's own faults, debug for successes and for
// load shedding, and info for the rest. The line of a refused key has the client's address.
void LogCall(const CallLogEntry& entry, const absl::Status& status);

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_CALL_LOG_H_
