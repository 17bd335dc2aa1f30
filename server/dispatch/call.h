// One call of any transport, unary or streaming:
//
//   Admit -> for each request: Handle -> worker pool -> handler -> [search batch] -> [commit] ->
//   done

#ifndef FACESPACE_SERVER_DISPATCH_CALL_H_
#define FACESPACE_SERVER_DISPATCH_CALL_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "server/dispatch/cooperative_yield.h"
#include "server/dispatch/dispatcher.h"
#include "server/dispatch/method_spec.h"

namespace facespace {

struct CallOptions {
  std::string api_key;
  std::string request_id{};                   // For the log. Generated if empty.
  Deadline deadline = Deadline::max();        // Cancels the handler.
  Deadline start_deadline = Deadline::max();  // Only drops a request that has not started.
  // Returns the IP address of the peer, for the log. Called only by End.
  std::function<std::string()> get_client_address{};
  // Called repeatedly, on another thread, while a cancelled call waits for its peer. The transport
  // should end the call with `cancellation_status()`, or reset it if `is_stalled` and a response is
  // being sent. It must not block, or destroy the call.
  std::function<void(bool is_stalled)> on_abort{};
};

// Cancel and cancellation_status are thread-safe. The rest is for one thread at a time.
class Call {
 public:
  using Clock = std::chrono::steady_clock;
  using Parser = std::function<absl::Status(Message& request)>;
  using Callback = std::function<void(const absl::Status&)>;

  Call(Dispatcher& dispatcher, const MethodSpec& method, CallOptions options);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // Authorises the call and its first request. It precedes reading the request, so a caller without
  // a key uses no memory and no share of any limit. Only End is valid after a failure.
  absl::Status Admit();

  // Accounts for part of a request that is still arriving. Fails as MemoryReservation::Grow does.
  absl::Status ReserveRequestBytes(size_t bytes) { return request_memory_->Grow(bytes); }
  void ReleaseRequestBytes() { request_memory_->Release(); }

  // Answers one request of `request_bytes`, which `parse` decodes. Both functions may run on any
  // thread, even before this returns. `done` runs last and may destroy the call. If `batcher` is
  // not null, a request that runs inline may leave its search there.
  void Handle(size_t request_bytes, Parser parse, Callback done, SearchBatcher* batcher = nullptr);

  // Takes the end of a client's stream. Calls `done` as Handle does, once all that the handler has
  // left to store is durable.
  void HandleEnd(Callback done);

  // Valid after `done` reported success. Null if a ResponseStream ended without a last response.
  const Message* response() const { return response_.get(); }

  // Accounts for the encoded copy of the response. Never fails once a write has been committed.
  absl::Status ReserveEncodedBytes(size_t bytes);

  // Frees the response once it has been sent.
  void ReleaseResponse();

  // Whether the request has another response, which Continue delivers as Handle does.
  bool has_more_responses() const { return stream_.next != nullptr; }
  void Continue(Callback done);

  // Makes the running handler's token and all later requests fail with the first such `status`.
  void Cancel(const absl::Status& status);
  absl::Status cancellation_status() const;

  // Records the call's outcome in the metrics and the log.
  void End(const absl::Status& status);

  const MethodSpec& method() const { return method_; }
  int64_t key_id() const { return key_id_; }

 private:
  friend class Dispatcher;

  // A call is parked, and holds no thread, while it waits for a StreamSignal or for its key's rate.
  enum class WakeState { kRunning, kNotified, kParked };

  absl::Status Authorize();
  absl::Status Accept(size_t request_bytes);
  absl::Status Parse();
  WorkerPool::Task MakeTask();
  void Run(SearchBatcher* batcher);
  absl::Status PrepareToRun();
  absl::Status ChargeBatchItems();
  absl::Status CreateContext();
  absl::Status PollCancellation();
  void Search(PendingSearch<MessagePtr> search, SearchBatcher* batcher);
  void Commit(absl::StatusOr<PendingWrite<MessagePtr>> result);
  void PollStream();
  void Finish(const absl::Status& status);
  void Park();
  void Wake();

  // Runs periodically on the dispatcher's thread, and so reads only atomic and constant members.
  void Supervise(Clock::time_point now, const Snapshot& snapshot);

  Dispatcher& dispatcher_;
  const MethodSpec& method_;
  CallOptions options_;
  const Clock::time_point start_time_ = Clock::now();
  int64_t key_id_ = kAnonymousKeyId;  // Constant after Admit.
  std::optional<AdmissionController::Registration> registration_;
  ErasedHandler handler_;
  int64_t request_count_ = 0;
  bool has_recorded_events_ = false;

  std::atomic<WakeState> wake_state_ = WakeState::kRunning;
  std::atomic<Clock::time_point> resume_time_ = Clock::time_point::max();
  std::atomic<Clock::time_point> idle_since_ = start_time_;  // The maximum while a request runs.
  std::once_flag cancel_once_;
  std::atomic<bool> is_cancelled_ = false;
  absl::Status cancellation_status_;  // Written once, before `is_cancelled_`.

  // Of the current request.
  Principal principal_;
  std::shared_ptr<const Snapshot> snapshot_;
  Parser parse_;
  Callback done_;
  size_t request_bytes_ = 0;
  WorkerPoolKind pool_ = WorkerPoolKind::kInline;
  Clock::time_point queue_time_;
  bool has_uncharged_items_ = false;
  bool has_committed_ = false;
  CooperativeYield yield_;
  std::optional<MemoryReservation> request_memory_;
  std::optional<ResponseBudget> response_budget_;
  MessagePtr request_;
  MessagePtr response_;
  std::optional<Context> context_;
  PendingSearch<MessagePtr> search_;
  ResponseStream<MessagePtr> stream_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_CALL_H_
