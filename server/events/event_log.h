// The events, and the one thread that changes them. It takes no lock of the galleries' writer.

#ifndef FACESPACE_SERVER_EVENTS_EVENT_LOG_H_
#define FACESPACE_SERVER_EVENTS_EVENT_LOG_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <thread>
#include <vector>

#include "server/events/callback_list.h"
#include "server/events/event_store.h"
#include "server/events/event_transaction.h"
#include "server/state/state.h"
#include "server/telemetry/metrics.h"

namespace facespace::events {

// Runs on the log's thread. It may return an error only before its first change.
using EventWrite = std::function<absl::Status(EventTransaction&)>;

enum class Durability {
  kBestEffort,  // Dropped if the commit fails.
  kRetried,     // Runs again until it is committed. It is synced within a second.
  kSynced,      // Completes once it and all earlier writes are synced, and its deletions erased.
};

// Thread-safe. A failure of the event store is logged and retried, and does not stop the server.
class EventLog {
 public:
  using Callback = std::function<void(const absl::Status&)>;

  // From here on, `state` acknowledges an erasure only once the events have followed it.
  EventLog(State& state, Metrics& metrics);
  // Makes one more attempt at the queued writes.
  ~EventLog();

  State& state() { return state_; }
  Metrics& metrics() { return metrics_; }

  // As EventStore::Read.
  absl::Status Read(absl::FunctionRef<void(EventTables&)> read) { return store_.Read(read); }

  // Returns the present snapshot. A replica that is behind `revision` first catches up.
  absl::StatusOr<std::shared_ptr<const Snapshot>> GetSnapshot(int64_t revision);

  // Does not block. Queued writes share one transaction. `done` runs on the log's thread.
  void Submit(EventWrite write, Durability durability, Callback done = nullptr);

  // Submits `write` as kSynced, and waits for it.
  absl::Status Run(EventWrite write);

  // Calls `done` once all earlier writes are synced, or an attempt at that has failed.
  void Flush(Callback done) { Submit(nullptr, Durability::kSynced, std::move(done)); }

  // Fails while so many writes are queued that cameras must pause.
  absl::Status CheckBacklog();

  // These run on the log's thread, and must not block. A change listener runs after each commit of
  // any replica, and at least every 2 seconds. A timer runs every 100 ms.
  CallbackList& change_listeners() { return change_listeners_; }
  CallbackList& timers() { return timers_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Job {
    EventWrite write;  // May be null.
    Durability durability = Durability::kSynced;
    Callback done{};
    absl::Status status{};
  };

  void RunLoop();
  void RunJobs(std::vector<Job> jobs);
  absl::Status Commit(std::span<Job> jobs);
  absl::StatusOr<bool> RunTransaction(EventTables& tables, std::span<Job> jobs);
  absl::Status Maintain(EventTransaction& transaction);
  absl::Status Purge(Clock::duration timeout);
  void PollOtherReplicas();

  State& state_;
  Metrics& metrics_;
  EventStore store_;
  CallbackList change_listeners_;
  CallbackList timers_;
  const int64_t start_time_us_ = GetTimeMicroseconds();

  std::mutex mutex_;
  std::condition_variable queue_changed_;
  std::vector<Job> queue_;
  bool has_new_jobs_ = false;
  bool is_stopping_ = false;
  absl::Status last_status_;

  // Accessed only by the log's thread, and by the constructor before it starts.
  int64_t commit_count_ = 0;
  Clock::time_point maintenance_time_{};
  bool has_checked_for_restore_ = false;
  bool has_unsynced_commit_ = false;
  bool is_purge_pending_ = true;  // A crash may have interrupted one.
  std::thread thread_;
};

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_EVENT_LOG_H_
