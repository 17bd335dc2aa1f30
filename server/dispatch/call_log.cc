#include "server/dispatch/call_log.h"

#include <random>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"
#include "proto/errors.h"
#include "server/dispatch/admission.h"
#include "server/telemetry/log.h"

namespace facespace {
namespace {

constexpr size_t kMaxLoggedIdBytes = 128;

LogLevel SelectLogLevel(const absl::Status& status) {
  if (status.ok()) return LogLevel::kDebug;
  const v1::ErrorReason reason = GetErrorReason(status);
  if (absl::IsInternal(status) || reason == v1::DISK_FULL) return LogLevel::kError;
  // Under overload, a line for each refusal would take CPU time from the accepted calls.
  const bool was_shed =
      reason == v1::OVERLOADED || reason == v1::RATE_LIMITED || absl::IsDeadlineExceeded(status);
  return was_shed ? LogLevel::kDebug : LogLevel::kInfo;
}

std::string GenerateRequestId() {
  thread_local std::mt19937_64 generator{std::random_device()()};
  return absl::StrFormat("%016x", generator());
}

}  // namespace

void LogCall(const CallLogEntry& entry, const absl::Status& status) {
  const LogLevel level = SelectLogLevel(status);
  if (!IsLogEnabled(level)) return;
  const std::chrono::duration<double, std::milli> elapsed =
      std::chrono::steady_clock::now() - entry.start_time;
  std::vector<LogField> fields = {
      {"request_id", entry.request_id.empty()
                         ? GenerateRequestId()
                         : std::string(entry.request_id.substr(0, kMaxLoggedIdBytes))},
      {"method", std::string(entry.method)},
      {"key", entry.key_id != kAnonymousKeyId ? Cat(entry.key_id) : "none"},
      {"result", status.ok() ? "OK" : v1::ErrorReason_Name(GetErrorReason(status))},
      {"ms", absl::StrFormat("%.2f", elapsed.count())}};
  const bool is_key_refused = absl::IsUnauthenticated(status) || absl::IsPermissionDenied(status);
  if (is_key_refused && entry.get_client_address) {
    fields.emplace_back("client", entry.get_client_address());
  }
  // Other errors may quote a subject's name, so only the server's own faults have their text
  // logged.
  Log(level, level == LogLevel::kError ? FromAbsl(status.message()) : "call", fields);
}

}  // namespace facespace
