#include "server/state/state.h"

#include <algorithm>
#include <chrono>
#include <future>

#include "proto/errors.h"

namespace facespace {
namespace {

constexpr std::chrono::milliseconds kPurgeRetryInterval(2);
constexpr std::chrono::milliseconds kBackgroundPurgeInterval(200);

// How long an erasure waits for another process's read transaction. This server's own readers,
// such as a backup, always finish, and are waited for without a timeout.
constexpr std::chrono::seconds kErasureTimeout(3);

}  // namespace

State::State(std::unique_ptr<Store> store, const StoreState& store_state)
    : store_(std::move(store)), publisher_(store_state), writer_([this] { RunWriterLoop(); }) {
  if (store_->shared()) tailer_.emplace(store_->ConnectWithShortTimeout(), publisher_);
}

State::~State() {
  {
    const std::lock_guard lock(queue_mutex_);
    stopping_ = true;
  }
  queue_changed_.notify_one();
  writer_.join();
}

void State::Enqueue(Job job) {
  {
    const std::lock_guard lock(queue_mutex_);
    queue_.push_back(std::move(job));
  }
  queue_changed_.notify_one();
}

void State::Submit(Write write, std::function<void(const absl::Status&)> done) {
  Enqueue({std::move(write), std::move(done)});
}

absl::Status State::Run(Write write) {
  const auto promise = std::make_shared<std::promise<absl::Status>>();
  std::future<absl::Status> future = promise->get_future();
  Enqueue({.write = std::move(write),
           .done = [promise](const absl::Status& status) { promise->set_value(status); },
           .exclusive = true});
  return future.get();
}

void State::RunWriterLoop() {
  while (true) {
    std::vector<Job> jobs;
    {
      std::unique_lock lock(queue_mutex_);
      const auto has_work = [this] { return stopping_ || !queue_.empty(); };
      if (!awaiting_erasure_.empty()) {
        queue_changed_.wait_for(lock, kPurgeRetryInterval, [this] { return !queue_.empty(); });
      } else {
        if (is_purge_pending_) {
          queue_changed_.wait_for(lock, kBackgroundPurgeInterval, has_work);
        } else {
          queue_changed_.wait(lock, has_work);
        }
        if (stopping_ && queue_.empty()) return;
      }
      while (!queue_.empty() &&
             (jobs.empty() || !(jobs.back().exclusive || queue_.front().exclusive))) {
        jobs.push_back(std::move(queue_.front()));
        queue_.pop_front();
      }
    }
    // Freeing the old snapshot and the jobs is expensive for a large batch, so it follows the
    // callbacks.
    const std::shared_ptr<const Snapshot> before = snapshot();
    const absl::Status committed = jobs.empty() ? absl::OkStatus() : Commit(jobs);
    for (Job& job : jobs) {
      if (!committed.ok()) job.status = committed;
      if (job.status.ok() && job.requires_erasure) {
        job.write = nullptr;
        job.commit_time = std::chrono::steady_clock::now();
        is_purge_pending_ = true;
        awaiting_erasure_.push_back(std::move(job));
      } else {
        job.done(job.status);
      }
    }
    FinishErasures();
  }
}

absl::Status State::Commit(std::vector<Job>& jobs) {
  Connection& store = store_->writer();
  while (true) {
    store.BeginWriting();
    if (absl::Status status = publisher_.CatchUpAsWriter(store); !status.ok()) {
      store.Abandon();
      return status;
    }
    Transaction transaction(*snapshot(), store);
    const bool clean = std::ranges::all_of(jobs, [&](Job& job) {
      if (job.rolled_back) return true;
      const size_t changes_before = transaction.change_count();
      job.status = job.write(transaction);
      job.requires_erasure = transaction.TakeErasureRequired();
      job.rolled_back = !job.status.ok() && transaction.change_count() != changes_before;
      return !job.rolled_back;
    });
    if (clean) return publisher_.Commit(transaction);
    store.Abandon();
  }
}

void State::SetErasureFollower(ErasureFollower follower) {
  const std::lock_guard lock(follower_mutex_);
  erasure_follower_ = std::move(follower);
}

void State::CompleteErasure(Job& job, const absl::Status& status) {
  const std::lock_guard lock(follower_mutex_);
  if (!erasure_follower_) return job.done(status);
  erasure_follower_([done = std::move(job.done), status](const absl::Status& followed) {
    done(status.ok() ? Annotate(followed, "the change is committed, but its events stay for now")
                     : status);
  });
}

void State::FinishErasures() {
  if (!is_purge_pending_) return;
  const absl::StatusOr<PurgeResult> result = store_->Purge();
  if (!result.ok() || *result == PurgeResult::kDone) {
    is_purge_pending_ = false;
    const absl::Status status =
        Annotate(result.status(),
                 "the change is committed, but the old data stays on disk until the next erasure");
    for (Job& job : std::exchange(awaiting_erasure_, {})) CompleteErasure(job, status);
    return;
  }
  if (*result == PurgeResult::kBlockedByOwnReader) return;
  const auto cutoff = std::chrono::steady_clock::now() - kErasureTimeout;
  const auto first_waiting =
      std::ranges::upper_bound(awaiting_erasure_, cutoff, {}, &Job::commit_time);
  for (Job& job : std::ranges::subrange(awaiting_erasure_.begin(), first_waiting)) {
    CompleteErasure(
        job,
        Error(v1::STORAGE_FAILED,
              "another process has a read transaction open on facespace.db. The change is "
              "committed, and the old data is erased from the files once that transaction ends"));
  }
  awaiting_erasure_.erase(awaiting_erasure_.begin(), first_waiting);
}

}  // namespace facespace
