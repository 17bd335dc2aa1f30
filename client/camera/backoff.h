// Exponential backoff between attempts to reconnect.

#ifndef FACESPACE_CLIENT_CAMERA_BACKOFF_H_
#define FACESPACE_CLIENT_CAMERA_BACKOFF_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <random>
#include <stop_token>

namespace facespace {

class ReconnectBackoff {
 public:
  // Sleeps, twice as long as the last time, or until `stop`.
  void Sleep(const std::stop_token& stop) {
    // Jitter keeps cameras from reconnecting simultaneously.
    const auto duration = delay_ * std::uniform_real_distribution(0.75, 1.25)(random_);
    delay_ = std::min(2 * delay_, kMaxDelay);
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, duration, [] { return false; });
  }

  void Reset() { delay_ = kInitialDelay; }

 private:
  static constexpr std::chrono::milliseconds kInitialDelay{250};
  static constexpr std::chrono::milliseconds kMaxDelay{5000};

  std::chrono::milliseconds delay_ = kInitialDelay;
  std::minstd_rand random_{std::random_device()()};
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_BACKOFF_H_
