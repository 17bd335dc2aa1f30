// What a handler returns when a plain response is not enough: a write to commit, a search to batch,
// or a stream of responses. The request outlives every function in these, and the Context does not.

#ifndef FACESPACE_SERVER_APP_RESULT_H_
#define FACESPACE_SERVER_APP_RESULT_H_

#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "absl/status/statusor.h"
#include "server/app/context.h"

namespace facespace {

namespace app {
struct Identification;
}  // namespace app

// A response that is sent once `write` is durable.
template <typename Response>
struct PendingWrite {
  Response response{};
  // Runs on the writer's thread and may amend the response. It runs again if another write of the
  // same transaction fails, so it must overwrite fields, not append to them. Null commits nothing.
  std::function<absl::Status(Transaction&, Response&)> write{};
};

// A gallery search that the scheduler may run in one batch with those of other calls.
template <typename Response>
struct PendingSearch {
  std::shared_ptr<app::Identification> identification;
  bool is_worth_batching = true;  // If false, the search runs at once.
  // Called with the decisions filled in, and with the snapshot that the handler had.
  std::function<absl::StatusOr<PendingWrite<Response>>(const Context&, app::Identification&)>
      finish;
};

// Lets a producer wake a ResponseStream that had nothing to send. Thread-safe.
class StreamSignal {
 public:
  // Does not block. Does nothing after the call has ended.
  void Notify() {
    const std::lock_guard lock(mutex_);
    if (listener_) listener_();
  }

  // For the dispatcher. On return, the previous listener is not running.
  void SetListener(std::function<void()> listener) {
    const std::lock_guard lock(mutex_);
    listener_ = std::move(listener);
  }

 private:
  std::mutex mutex_;
  std::function<void()> listener_;
};

template <typename Response>
struct StreamItem {
  std::optional<Response> response{};
  bool is_last = false;
};

// Any number of responses to one request.
template <typename Response>
struct ResponseStream {
  // Called with a fresh snapshot whenever the previous response has been sent, so a slow reader
  // queues nothing. After an item that has no response and is not the last, the call holds no
  // thread until `signal` is notified. Spurious calls are possible.
  std::function<absl::StatusOr<StreamItem<Response>>(const Context&)> next;
  std::shared_ptr<StreamSignal> signal{};  // May be null if `next` always has a response.
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_RESULT_H_
