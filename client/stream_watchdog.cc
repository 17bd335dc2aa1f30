#include "client/stream_watchdog.h"

#include <algorithm>
#include <utility>

namespace facespace {

StreamWatchdog::StreamWatchdog(std::chrono::milliseconds timeout, ResponsePolicy policy,
                               std::function<void()> cancel)
    // The bounds keep the thread from spinning, and time points from overflowing.
    : timeout_(std::clamp<std::chrono::milliseconds>(timeout, std::chrono::milliseconds(10),
                                                     std::chrono::years(1))),
      policy_(policy),
      cancel_(std::move(cancel)),
      thread_([this](const std::stop_token& stop) { Run(stop); }) {}

void StreamWatchdog::BeginWrite() {
  const std::lock_guard lock(mutex_);
  write_start_ = Clock::now();
  // Time that a reader has spent on an idle stream does not count.
  if (pending_count_++ == 0 && read_start_) read_start_ = write_start_;
}

void StreamWatchdog::EndWrite(bool closed) {
  const std::lock_guard lock(mutex_);
  write_start_.reset();
  closed_ = closed_ || closed;
}

void StreamWatchdog::BeginRead() {
  const std::lock_guard lock(mutex_);
  read_start_ = Clock::now();
}

void StreamWatchdog::EndRead() {
  const std::lock_guard lock(mutex_);
  read_start_.reset();
  if (write_start_) write_start_ = Clock::now();  // The server is making progress.
  has_response_ = true;
  pending_count_ =
      policy_ == ResponsePolicy::kLatestRequest ? 0 : std::max<int64_t>(pending_count_ - 1, 0);
}

bool StreamWatchdog::has_expired() const {
  const std::lock_guard lock(mutex_);
  return expired_;
}

StreamWatchdog::Clock::time_point StreamWatchdog::GetWaitStart() const {
  const Clock::time_point start = write_start_.value_or(Clock::now());
  const bool is_response_due =
      policy_ == ResponsePolicy::kSlowStart ? has_response_ : pending_count_ > 0 || closed_;
  return read_start_ && is_response_due ? std::min(start, *read_start_) : start;
}

void StreamWatchdog::Run(const std::stop_token& stop) {
  std::condition_variable_any timer;
  std::unique_lock lock(mutex_);
  // A wait that begins during the sleep expires after it, so nothing needs to notify `timer`.
  while (true) {
    const Clock::time_point now = Clock::now();
    const Clock::time_point expiry = GetWaitStart() + timeout_;
    if (expiry <= now) break;
    timer.wait_until(lock, stop, expiry, [] { return false; });
    if (stop.stop_requested()) return;
  }
  expired_ = true;
  lock.unlock();
  cancel_();
}

}  // namespace facespace
