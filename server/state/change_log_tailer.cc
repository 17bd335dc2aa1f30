#include "server/state/change_log_tailer.h"

#include <condition_variable>

#include "proto/errors.h"

namespace facespace {
namespace {

constexpr std::chrono::milliseconds kPollInterval(200);

}  // namespace

ChangeLogTailer::ChangeLogTailer(std::unique_ptr<Connection> store, SnapshotPublisher& publisher)
    : store_(std::move(store)),
      publisher_(publisher),
      poll_thread_([this](const std::stop_token& stop) {
        std::condition_variable_any timer;
        std::unique_lock lock(poll_mutex_);
        while (!timer.wait_for(lock, stop, kPollInterval, [&] { return stop.stop_requested(); })) {
          PollChangeLog();
        }
      }) {}

void ChangeLogTailer::PollChangeLog() {
  const Clock::time_point start = Clock::now();
  const absl::StatusOr<LogPosition> end = store_->PollLogEnd();
  absl::Status status = end.status();
  if (end.ok() && *end != publisher_.position()) status = publisher_.CatchUpAsReader(*store_, *end);
  if (status.ok()) last_poll_time_ = start;
  if (is_connected_.exchange(status.ok()) != status.ok() && observer_) observer_(status);
}

absl::Status ChangeLogTailer::CatchUp(Clock::time_point arrival_time) {
  const auto is_current = [&] { return last_poll_time_.load() >= arrival_time; };
  if (!is_current() && is_connected_) {
    const std::lock_guard lock(poll_mutex_);
    if (!is_current() && is_connected_) PollChangeLog();
  }
  if (is_current()) return absl::OkStatus();
  // The cause goes only to the log: it names hosts and users, and the caller is not yet
  // authenticated.
  return Error(v1::SERVER_UNAVAILABLE,
               "this replica cannot reach the database, and will not answer from old data");
}

void ChangeLogTailer::Observe(Observer observer) {
  const std::lock_guard lock(poll_mutex_);
  observer_ = std::move(observer);
}

}  // namespace facespace
