// The server's log, on standard error. It must never contain an image, weights, a key or a
// subject's name.

#ifndef FACESPACE_SERVER_TELEMETRY_LOG_H_
#define FACESPACE_SERVER_TELEMETRY_LOG_H_

#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace facespace {

enum class LogLevel { kDebug, kInfo, kWarning, kError };
enum class LogFormat { kText, kJson };

using LogField = std::pair<const char*, std::string>;

// Call before other threads start.
void ConfigureLog(LogLevel level, LogFormat format);

bool IsLogEnabled(LogLevel level);

// Writes exactly one line; control characters are escaped.
void Log(LogLevel level, std::string_view message, const std::vector<LogField>& fields = {});

}  // namespace facespace

#endif  // FACESPACE_SERVER_TELEMETRY_LOG_H_
