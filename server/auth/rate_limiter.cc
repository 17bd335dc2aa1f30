#include "server/auth/rate_limiter.h"

#include <algorithm>

#include "proto/errors.h"

namespace facespace {

absl::StatusOr<RateLimiter::Clock::duration> RateLimiter::Charge(const v1::KeyRecord& key,
                                                                 int call_count,
                                                                 Clock::time_point now,
                                                                 Clock::duration max_delay) {
  using Seconds = std::chrono::duration<double>;
  constexpr double kMaxIntervalSeconds = 1e9;  // Keeps the arithmetic finite.
  const double rate = key.calls_per_second();
  if (rate == 0 || call_count == 0) return Clock::duration::zero();
  const Seconds interval(std::min(1 / rate, kMaxIntervalSeconds));
  const Seconds burst = std::max(Seconds(1), interval);
  const Seconds time = now.time_since_epoch();

  const std::lock_guard lock(mutex_);
  Seconds& arrival_time = theoretical_arrival_times_[key.id()];
  const Seconds backlog = std::max(arrival_time - time, Seconds(0)) + call_count * interval;
  if (backlog > burst + max_delay) {
    return Error(v1::RATE_LIMITED, "this key is limited to ", rate, " calls a second",
                 call_count > 1 ? ", and each item of a batch counts; send smaller batches" : "");
  }
  arrival_time = time + backlog;
  return std::chrono::ceil<Clock::duration>(std::max(backlog - burst, Seconds(0)));
}

absl::Status RateLimiter::ChargePoll(const v1::KeyRecord& key, Clock::time_point now) {
  if (key.calls_per_second() == 0) return absl::OkStatus();
  v1::KeyRecord allowance;
  allowance.set_id(-key.id() - 1);  // No key has a negative id.
  allowance.set_calls_per_second(std::max(key.calls_per_second(), kMinPollsPerSecond));
  return Charge(allowance, 1, now).status();
}

}  // namespace facespace
