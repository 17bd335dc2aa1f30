// Keeps a replica's snapshot current with a shared store.

#ifndef FACESPACE_SERVER_STATE_CHANGE_LOG_TAILER_H_
#define FACESPACE_SERVER_STATE_CHANGE_LOG_TAILER_H_

#include <atomic>
#include <chrono>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>

#include "server/state/publisher.h"

namespace facespace {

// Thread-safe. It also polls in the background, so an idle replica stays current and detects when
// the database becomes unavailable or recovers.
class ChangeLogTailer {
 public:
  using Clock = std::chrono::steady_clock;
  using Observer = std::function<void(const absl::Status&)>;

  ChangeLogTailer(std::unique_ptr<Connection> store, SnapshotPublisher& publisher);

  // Returns once the snapshot has every commit made before `arrival_time`. One poll serves all
  // calls that arrived before it. Fails with SERVER_UNAVAILABLE, immediately if the last poll
  // failed.
  absl::Status CatchUp(Clock::time_point arrival_time);

  bool is_connected() const { return is_connected_; }

  // Sets the callback for each change of is_connected, which receives the poll's status.
  void Observe(Observer observer);

 private:
  void PollChangeLog();

  const std::unique_ptr<Connection> store_;
  SnapshotPublisher& publisher_;
  std::mutex poll_mutex_;
  Observer observer_;
  std::atomic<Clock::time_point> last_poll_time_{};
  std::atomic<bool> is_connected_ = true;
  std::jthread poll_thread_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_CHANGE_LOG_TAILER_H_
