// The store, the published snapshot, and the one thread that changes them.

#ifndef FACESPACE_SERVER_STATE_STATE_H_
#define FACESPACE_SERVER_STATE_STATE_H_

#include <chrono>
#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "server/state/change_log_tailer.h"
#include "server/store/store.h"

namespace facespace {

// One write. If it fails, its changes are rolled back. It may run more than once, and only its last
// run takes effect. It may be destroyed after its completion callback has run.
using Write = std::function<absl::Status(Transaction&)>;

// Thread-safe.
class State {
 public:
  State(std::unique_ptr<Store> store, const StoreState& store_state);
  // Finishes the writes that were submitted.
  ~State();

  Store& store() { return *store_; }
  std::shared_ptr<const Snapshot> snapshot() const { return publisher_.snapshot(); }

  // Null unless the store is shared. The snapshot of a shared store may be stale until
  // ChangeLogTailer::CatchUp.
  ChangeLogTailer* tailer() { return tailer_ ? &*tailer_ : nullptr; }

  // Calls `done` on the writer thread once the write has failed, or is durable, published and, if
  // it required that, erased from the files. Queued writes share one transaction and one sync.
  void Submit(Write write, std::function<void(const absl::Status&)> done);

  // Runs `write` exactly once, in a transaction of its own, and waits for it.
  absl::Status Run(Write write);

  // Sets a function that receives the `done` of each write that required erasure, and calls it once
  // the data derived from that write's is erased too. It must not block. Null removes it.
  using ErasureFollower = std::function<void(std::function<void(const absl::Status&)> done)>;
  void SetErasureFollower(ErasureFollower follower);

 private:
  struct Job {
    Write write;
    std::function<void(const absl::Status&)> done;
    bool exclusive = false;
    absl::Status status{};
    bool rolled_back = false;  // Failed after a change, so the batch re-ran without it.
    bool requires_erasure = false;
    std::chrono::steady_clock::time_point commit_time{};
  };

  void Enqueue(Job job);
  void RunWriterLoop();
  absl::Status Commit(std::vector<Job>& jobs);
  void FinishErasures();
  void CompleteErasure(Job& job, const absl::Status& status);

  const std::unique_ptr<Store> store_;
  SnapshotPublisher publisher_;
  std::optional<ChangeLogTailer> tailer_;

  std::mutex queue_mutex_;
  std::condition_variable queue_changed_;
  std::deque<Job> queue_;
  bool stopping_ = false;

  std::mutex follower_mutex_;
  ErasureFollower erasure_follower_;

  // Accessed only by the writer thread.
  std::vector<Job> awaiting_erasure_;
  bool is_purge_pending_ = false;  // Stays set after the jobs that needed it have timed out.
  std::thread writer_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_STATE_H_
