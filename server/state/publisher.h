// Publishes each new snapshot, after a local commit or a replay of the change log.

#ifndef FACESPACE_SERVER_STATE_PUBLISHER_H_
#define FACESPACE_SERVER_STATE_PUBLISHER_H_

#include <memory>
#include <mutex>

#include "server/state/load.h"
#include "server/state/transaction.h"

namespace facespace {

// Thread-safe. The accessors never wait for the store.
class SnapshotPublisher {
 public:
  explicit SnapshotPublisher(const StoreState& store_state)
      : next_(store_state), published_(store_state) {}

  std::shared_ptr<const Snapshot> snapshot() const;
  LogPosition position() const;

  // Commits this server's `transaction`, which began at snapshot().
  absl::Status Commit(Transaction& transaction);

  // Replays other servers' commits. `store` must have just begun a write transaction.
  absl::Status CatchUpAsWriter(Connection& store);

  // The same on an idle connection. Does nothing if the snapshot has already reached `end`.
  absl::Status CatchUpAsReader(Connection& store, LogPosition end);

 private:
  void Publish();

  std::mutex next_mutex_;
  StoreState next_;

  mutable std::mutex published_mutex_;
  StoreState published_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_PUBLISHER_H_
