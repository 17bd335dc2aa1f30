// How the senders wait: for a change to the events, or before a retry.

#ifndef FACESPACE_SERVER_NOTIFY_WAITING_H_
#define FACESPACE_SERVER_NOTIFY_WAITING_H_

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <stop_token>
#include <utility>

#include "server/events/event_log.h"

namespace facespace::notify {

// For one thread.
class ChangeWaiter {
 public:
  explicit ChangeWaiter(events::EventLog& log)
      : listener_(log.change_listeners(), [this] {
          const std::lock_guard lock(mutex_);
          has_changed_ = true;
          changed_.notify_one();
        }) {}

  // Returns once the log has called its change listeners since the last call, or on `stop`.
  void Wait(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, stop, [this] { return has_changed_; });
    has_changed_ = false;
  }

 private:
  std::mutex mutex_;
  std::condition_variable_any changed_;
  bool has_changed_ = false;
  events::CallbackList::Registration listener_;
};

// Exponential backoff. For one thread.
class RetryBackoff {
 public:
  explicit RetryBackoff(std::chrono::milliseconds max_delay) : max_delay_(max_delay) {}

  // Sleeps until the next attempt, or until `stop`.
  void Wait(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any timer;
    timer.wait_for(lock, stop, std::exchange(delay_, std::min(2 * delay_, max_delay_)),
                   [] { return false; });
  }

  void Reset() { delay_ = kInitialDelay; }

 private:
  static constexpr std::chrono::milliseconds kInitialDelay{250};

  const std::chrono::milliseconds max_delay_;
  std::chrono::milliseconds delay_ = kInitialDelay;
};

}  // namespace facespace::notify

#endif  // FACESPACE_SERVER_NOTIFY_WAITING_H_
