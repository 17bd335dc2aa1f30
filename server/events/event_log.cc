#include "server/events/event_log.h"

#include <algorithm>
#include <future>
#include <iterator>
#include <new>
#include <utility>

#include "proto/errors.h"
#include "server/events/maintenance.h"
#include "server/telemetry/log.h"

namespace facespace::events {
namespace {

constexpr std::chrono::milliseconds kTimerInterval(100);
constexpr std::chrono::milliseconds kReplicaPollInterval(200);
constexpr std::chrono::seconds kMaintenanceInterval(1);
constexpr std::chrono::seconds kListenerInterval(2);
constexpr std::chrono::seconds kPurgeTimeout(3);
constexpr std::chrono::milliseconds kPurgeInterval(2);
constexpr size_t kMaxQueuedWrites = 1000;

// A live stream reports every few seconds, so a replica that has been silent for this long is gone.
constexpr int64_t kAbandonedStreamUs = 30 * kMicrosecondsPerSecond;

}  // namespace

EventLog::EventLog(State& state, Metrics& metrics)
    : state_(state), metrics_(metrics), store_(state.store()) {
  // No call may see the events from before a restore, or from before an interrupted erasure.
  RunJobs({Job()});
  state_.SetErasureFollower([this](Callback done) {
    const auto invalidate_views = [](EventTransaction& transaction) {
      transaction.AdvanceGeneration();
      return absl::OkStatus();
    };
    // A first event may be under way, so the log's thread decides whether there is a store.
    Submit(store_.exists() ? EventWrite(invalidate_views) : nullptr, Durability::kSynced,
           std::move(done));
  });
  thread_ = std::thread([this] { RunLoop(); });
}

EventLog::~EventLog() {
  state_.SetErasureFollower(nullptr);
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  queue_changed_.notify_one();
  thread_.join();
}

absl::StatusOr<std::shared_ptr<const Snapshot>> EventLog::GetSnapshot(int64_t revision) {
  if (state_.tailer() != nullptr && state_.snapshot()->head.revision() < revision) {
    FS_RETURN_IF_ERROR(state_.tailer()->CatchUp(Clock::now()));
  }
  return state_.snapshot();
}

void EventLog::Submit(EventWrite write, Durability durability, Callback done) {
  {
    const std::lock_guard lock(mutex_);
    queue_.push_back({std::move(write), durability, std::move(done)});
    has_new_jobs_ = true;
  }
  queue_changed_.notify_one();
}

absl::Status EventLog::Run(EventWrite write) {
  const auto promise = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> future = promise->get_future();
  Submit(std::move(write), Durability::kSynced,
         [promise](const absl::Status& status) { promise->set_value(status); });
  return future.get();
}

absl::Status EventLog::CheckBacklog() {
  const std::lock_guard lock(mutex_);
  if (queue_.size() < kMaxQueuedWrites) return absl::OkStatus();
  if (!last_status_.ok()) return last_status_;
  return Error(v1::OVERLOADED, queue_.size(), " events are waiting to be stored");
}

void EventLog::RunLoop() {
  Clock::time_point timer_time{};
  Clock::time_point poll_time{};
  Clock::time_point listener_time{};
  int64_t announced_commit_count = 0;
  const auto is_due = [](Clock::time_point& time, Clock::duration interval) {
    const Clock::time_point now = Clock::now();
    if (now < time) return false;
    time = now + interval;
    return true;
  };
  for (bool is_last_round = false; !is_last_round;) {
    std::vector<Job> jobs;
    {
      std::unique_lock lock(mutex_);
      queue_changed_.wait_until(lock, std::min(timer_time, maintenance_time_),
                                [this] { return has_new_jobs_ || is_stopping_; });
      is_last_round = is_stopping_;
      // Writes that have failed wait for the next maintenance.
      if (std::exchange(has_new_jobs_, false) || is_last_round ||
          Clock::now() >= maintenance_time_) {
        jobs.swap(queue_);
      }
    }
    if (!is_last_round && is_due(maintenance_time_, kMaintenanceInterval) && store_.exists()) {
      jobs.push_back(
          {.write = [this](EventTransaction& transaction) { return Maintain(transaction); },
           .durability = Durability::kSynced});
    }
    if (!jobs.empty()) RunJobs(std::move(jobs));
    if (is_last_round) break;
    if (is_due(timer_time, kTimerInterval)) timers_.CallAll();
    if (state_.tailer() != nullptr && is_due(poll_time, kReplicaPollInterval)) PollOtherReplicas();
    if (is_due(listener_time, kListenerInterval) || announced_commit_count != commit_count_) {
      announced_commit_count = commit_count_;
      change_listeners_.CallAll();
    }
  }
}

void EventLog::RunJobs(std::vector<Job> jobs) {
  const absl::Status committed = Annotate(Commit(jobs), "the event store");
  const bool is_purge_awaited = std::ranges::any_of(
      jobs, [](const Job& job) { return job.durability == Durability::kSynced && job.done; });
  const absl::Status purged =
      committed.ok() ? Purge(is_purge_awaited ? kPurgeTimeout : Clock::duration()) : committed;
  std::vector<Job> retried_jobs;
  for (Job& job : jobs) {
    if (!committed.ok() && job.durability == Durability::kRetried) {
      retried_jobs.push_back(std::move(job));
    } else if (job.done) {
      if (job.durability == Durability::kSynced) job.status.Update(purged);
      job.write = nullptr;
      job.done(committed.ok() ? job.status : committed);
    }
  }
  const std::lock_guard lock(mutex_);
  queue_.insert(queue_.begin(), std::make_move_iterator(retried_jobs.begin()),
                std::make_move_iterator(retried_jobs.end()));
  if (std::exchange(last_status_, committed).ok() == committed.ok()) return;
  Log(committed.ok() ? LogLevel::kInfo : LogLevel::kError,
      committed.ok() ? "the event store has recovered" : FromAbsl(committed.message()));
}

absl::Status EventLog::Commit(std::span<Job> jobs) {
  const auto has_write = [](const Job& job) { return job.write != nullptr; };
  if (!store_.exists() && std::ranges::none_of(jobs, has_write)) return absl::OkStatus();
  FS_ASSIGN_OR_RETURN(EventTables* const tables, store_.OpenWriter());
  while (true) {
    FS_ASSIGN_OR_RETURN(const bool has_run_jobs, RunTransaction(*tables, jobs));
    if (has_run_jobs) return absl::OkStatus();
  }
}

// Runs `jobs` only if it has brought the events up to date with the galleries.
absl::StatusOr<bool> EventLog::RunTransaction(EventTables& tables, std::span<Job> jobs) {
  const bool syncs = std::ranges::contains(jobs, Durability::kSynced, &Job::durability);
  tables.BeginWriting(syncs);
  const LogHead stored_head = tables.ReadHead();
  const auto snapshot = GetSnapshot(stored_head.revision());
  tables.Fail(snapshot.status());
  if (!tables.ok()) return tables.End();

  EventTransaction transaction{tables, stored_head, **snapshot};
  bool is_current =
      has_checked_for_restore_ && stored_head.revision() == transaction.snapshot.head.revision();
  try {
    is_current = is_current || FollowGalleries(transaction, state_.store());
    if (tables.has_changes()) transaction.AdvanceGeneration();
    for (Job& job : jobs) {
      if (is_current && job.write) job.status = job.write(transaction);
    }
  } catch (const std::bad_alloc&) {
    tables.Fail(Error(v1::OVERLOADED, "the server is out of memory"));
  }
  if (tables.has_deletions()) transaction.AdvanceGeneration();
  if (tables.has_changes() || (syncs && has_unsynced_commit_) ||
      transaction.head.SerializeAsString() != stored_head.SerializeAsString()) {
    transaction.head.set_commit_count(stored_head.commit_count() + 1);
    tables.Put(transaction.head);
  }
  FS_RETURN_IF_ERROR(tables.End());
  commit_count_ = transaction.head.commit_count();
  has_checked_for_restore_ |= is_current;
  has_unsynced_commit_ = !syncs;
  is_purge_pending_ |= tables.has_deletions();
  return is_current;
}

absl::Status EventLog::Maintain(EventTransaction& transaction) {
  CloseAbandonedStreams(transaction, state_.tailer() != nullptr
                                         ? transaction.now_us - kAbandonedStreamUs
                                         : std::min(start_time_us_, transaction.now_us));
  if (!ExpireEvents(transaction)) maintenance_time_ = Clock::now();
  return absl::OkStatus();
}

absl::Status EventLog::Purge(Clock::duration timeout) {
  const Clock::time_point deadline = Clock::now() + timeout;
  while (is_purge_pending_ && store_.exists()) {
    FS_ASSIGN_OR_RETURN(EventTables* const tables, store_.OpenWriter());
    FS_ASSIGN_OR_RETURN(const bool is_done, tables->Purge());
    is_purge_pending_ = !is_done;
    if (is_done) break;
    if (Clock::now() > deadline) {
      return Error(
          v1::STORAGE_FAILED,
          "another process has a read transaction open on events.db. The change is "
          "committed, and the old data is erased from the files once that transaction ends");
    }
    std::this_thread::sleep_for(kPurgeInterval);
  }
  return absl::OkStatus();
}

void EventLog::PollOtherReplicas() {
  // Maintenance reports an unreachable database.
  store_.Read([&](EventTables& tables) { commit_count_ = tables.ReadHead().commit_count(); })
      .IgnoreError();
}

}  // namespace facespace::events
