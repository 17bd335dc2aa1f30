#include "client/cli/times.h"

#include "absl/time/clock.h"
#include "absl/time/time.h"
#include "proto/errors.h"

namespace facespace {

std::string FormatTimestamp(int64_t seconds) {
  return absl::FormatTime("%Y-%m-%dT%H:%M:%SZ", absl::FromUnixSeconds(seconds),
                          absl::UTCTimeZone());
}

absl::StatusOr<int64_t> ParsePeriod(const std::string& text, const char* flag) {
  if (text == "forever") return 0;
  // Abseil's longest unit is the hour.
  const bool is_days = text.ends_with('d') && text.find_first_of("hms") == std::string::npos;
  absl::Duration period;
  if (absl::ParseDuration(is_days ? text.substr(0, text.size() - 1) + "h" : text, &period)) {
    if (is_days) period *= 24;
    if (period >= absl::Seconds(1)) return absl::ToInt64Seconds(period);
  }
  return Error(v1::INVALID_REQUEST, flag, " takes a period such as 30d or 12h, or forever, not \"",
               text, "\"");
}

std::string FormatPeriod(int64_t seconds) {
  constexpr int64_t kSecondsPerDay = int64_t{24} * 60 * 60;
  if (seconds == 0) return "forever";
  if (seconds % kSecondsPerDay == 0) return Cat(seconds / kSecondsPerDay, "d");
  return absl::FormatDuration(absl::Seconds(seconds));
}

absl::StatusOr<int64_t> ParseExpireTime(const std::string& text) {
  if (text == "never") return 0;
  absl::Time time;
  if (const auto seconds = ParsePeriod(text, "--expire"); seconds.ok() && *seconds > 0) {
    time = absl::Now() + absl::Seconds(*seconds) + absl::Seconds(1);  // Rounds up.
  } else if (!absl::ParseTime(absl::RFC3339_full, text, &time, nullptr) &&
             !absl::ParseTime("%Y-%m-%d", text, absl::LocalTimeZone(), &time, nullptr)) {
    return Error(v1::INVALID_REQUEST,
                 "--expire takes a period such as 30d, a date such as 2031-05-01, "
                 "a time such as 2031-05-01T18:00:00Z, or never, not \"",
                 text, "\"");
  }
  if (time <= absl::Now()) return Error(v1::INVALID_REQUEST, "--expire ", text, " is in the past");
  return absl::ToUnixSeconds(time);
}

}  // namespace facespace
