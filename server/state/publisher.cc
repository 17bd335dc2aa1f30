#include "server/state/publisher.h"

#include "proto/errors.h"

namespace facespace {

std::shared_ptr<const Snapshot> SnapshotPublisher::snapshot() const {
  const std::lock_guard lock(published_mutex_);
  return published_.snapshot;
}

LogPosition SnapshotPublisher::position() const {
  const std::lock_guard lock(published_mutex_);
  return published_.position;
}

void SnapshotPublisher::Publish() {
  // The swap frees the old snapshot outside the lock.
  StoreState store_state = next_;
  const std::lock_guard lock(published_mutex_);
  std::swap(published_, store_state);
}

absl::Status SnapshotPublisher::Commit(Transaction& transaction) {
  const std::lock_guard lock(next_mutex_);
  FS_RETURN_IF_ERROR(transaction.Commit(next_));
  Publish();
  return absl::OkStatus();
}

absl::Status SnapshotPublisher::CatchUpAsWriter(Connection& store) {
  // This blocks on the database's write lock, so it must not hold `next_mutex_`, which readers
  // need.
  if (store.ReadLogEndAsWriter() == position() || !store.status().ok()) return store.status();
  const std::lock_guard lock(next_mutex_);
  FS_RETURN_IF_ERROR(ReplayChangeLog(store, next_));
  Publish();
  return absl::OkStatus();
}

absl::Status SnapshotPublisher::CatchUpAsReader(Connection& store, LogPosition end) {
  const std::lock_guard lock(next_mutex_);
  if (next_.position == end) return absl::OkStatus();
  store.BeginReading();  // Under the mutex, so that it sees nothing older than the snapshot.
  absl::Status status = ReplayChangeLog(store, next_);
  Publish();
  store.Abandon();
  return status;
}

}  // namespace facespace
