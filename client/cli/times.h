// Times and periods, as flags give them and as the commands print them.

#ifndef FACESPACE_CLIENT_CLI_TIMES_H_
#define FACESPACE_CLIENT_CLI_TIMES_H_

#include <cstdint>
#include <string>

#include "absl/status/statusor.h"

namespace facespace {

// Formats seconds since 1970 as RFC 3339, in UTC.
std::string FormatTimestamp(int64_t seconds);

// Returns the seconds of a period such as "30d" or "1h30m", and 0 for "forever". Errors name
// `flag`.
absl::StatusOr<int64_t> ParsePeriod(const std::string& text, const char* flag);

// The inverse of ParsePeriod.
std::string FormatPeriod(int64_t seconds);

// Returns the `expire_time` for the value of --expire: "never", a period from now, an RFC 3339
// time, or a date, which stands for its start in the local time zone.
absl::StatusOr<int64_t> ParseExpireTime(const std::string& text);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_TIMES_H_
