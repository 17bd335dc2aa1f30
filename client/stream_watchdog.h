// Times out a stream whose server has stopped responding. Internal to the client library.

#ifndef FACESPACE_CLIENT_STREAM_WATCHDOG_H_
#define FACESPACE_CLIENT_STREAM_WATCHDOG_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace facespace {

// A gRPC deadline covers a whole call, but a stream may stay open for days. This bounds each wait
// instead: a blocked write, or a blocked read while the server owes a response. A read on an idle
// stream never times out. Thread-safe.
class StreamWatchdog {
 public:
  enum class ResponsePolicy {
    kEveryRequest,   // Each request gets one response.
    kLatestRequest,  // The server may drop all pending requests but the latest.
    kSlowStart,      // The first response may take any time. Later ones are due at once.
  };

  // Calls `cancel` at most once, from a thread of its own.
  StreamWatchdog(std::chrono::milliseconds timeout, ResponsePolicy policy,
                 std::function<void()> cancel);

  void BeginWrite();
  // After a half-close, `closed` is true and the server owes the call's status.
  void EndWrite(bool closed);
  void BeginRead();
  void EndRead();

  bool has_expired() const;

 private:
  using Clock = std::chrono::steady_clock;

  // The start of the longest wait that counts towards the timeout, or now. Requires `mutex_`.
  Clock::time_point GetWaitStart() const;
  void Run(const std::stop_token& stop);

  const std::chrono::milliseconds timeout_;
  const ResponsePolicy policy_;
  const std::function<void()> cancel_;

  mutable std::mutex mutex_;
  std::optional<Clock::time_point> write_start_;
  std::optional<Clock::time_point> read_start_;
  int64_t pending_count_ = 0;
  bool closed_ = false;
  bool has_response_ = false;
  bool expired_ = false;
  std::jthread thread_;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_STREAM_WATCHDOG_H_
