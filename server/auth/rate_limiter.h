// Enforces each key's `calls_per_second`.

#ifndef FACESPACE_SERVER_AUTH_RATE_LIMITER_H_
#define FACESPACE_SERVER_AUTH_RATE_LIMITER_H_

#include <chrono>
#include <cstdint>
#include <mutex>
#include <unordered_map>

#include "absl/status/statusor.h"
#include "facespace/v1/records.pb.h"

namespace facespace {

// The generic cell rate algorithm, with a burst of one second's calls and at least one call.
// Thread-safe.
class RateLimiter {
 public:
  using Clock = std::chrono::steady_clock;

  // Counts `call_count` calls of `key` at `now`, and returns how long they must be delayed to
  // conform to its rate. If that exceeds `max_delay`, counts nothing and fails with RATE_LIMITED.
  absl::StatusOr<Clock::duration> Charge(const v1::KeyRecord& key, int call_count,
                                         Clock::time_point now, Clock::duration max_delay = {});

  // Counts one call against a second allowance of `key`, which Charge does not share. Its rate is
  // the key's, and at least kMinPollsPerSecond.
  absl::Status ChargePoll(const v1::KeyRecord& key, Clock::time_point now);

 private:
  static constexpr double kMinPollsPerSecond = 10;

  std::mutex mutex_;
  // By key id: when the calls counted so far would have ended at exactly the key's rate.
  std::unordered_map<int64_t, std::chrono::duration<double>> theoretical_arrival_times_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_AUTH_RATE_LIMITER_H_
