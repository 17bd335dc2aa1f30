// Owns the worker threads and the memory budgets that all calls share.

#ifndef FACESPACE_SERVER_DISPATCH_SCHEDULER_H_
#define FACESPACE_SERVER_DISPATCH_SCHEDULER_H_

#include <array>
#include <atomic>
#include <chrono>
#include <functional>
#include <vector>

#include "server/app/memory_budget.h"
#include "server/dispatch/worker_pool.h"
#include "server/telemetry/metrics.h"

namespace facespace {

// Work is separated by cost, so that slow calls never delay fast ones. The user docs and the
// metrics call a pool a "lane".
enum class WorkerPoolKind {
  kSmall,   // Photos up to a megapixel, large galleries and reads from the store.
  kLarge,   // Larger photos, at low priority.
  kBulk,    // Batches, at low priority.
  kAdmin,   // Backups and model changes, at low priority.
  kQuick,   // Inline work that may block on a replica's database, or that resumes after a wait.
  kInline,  // The transport's thread: the work costs less than a thread switch.
};

// Shares of the available memory, in percent. The remainder absorbs fragmentation.
inline constexpr size_t kWorkingMemoryPercent = 47;
inline constexpr size_t kRequestMemoryPercent = 15;
inline constexpr size_t kResponseMemoryPercent = 15;
inline constexpr size_t kGrpcReceiveMemoryPercent = 12;  // Messages that have partly arrived.
inline constexpr size_t kHttpConnectionMemoryPercent = 6;

// A larger request is parsed on a worker thread, and counts as large in the memory budget.
inline constexpr size_t kMaxSmallRequestBytes = size_t{512} << 10;

// Thread-safe.
class Scheduler {
 public:
  using Clock = std::chrono::steady_clock;

  struct Options {
    int thread_count = 1;
    size_t available_memory_bytes = 0;
    bool is_replica = false;
  };

  Scheduler(const Options& options, Metrics& metrics);

  // Fails as WorkerPool::Submit does. `pool` must not be kInline.
  absl::Status Submit(WorkerPoolKind pool, int64_t key_id, Deadline deadline,
                      WorkerPool::Task task);

  // Never fails, and never runs `task` on the calling thread.
  void SubmitContinuation(WorkerPoolKind pool, int64_t key_id, WorkerPool::Task task);

  // Calls `body(i)` for each i below `count`, on the calling thread and on idle helper threads.
  // Returns when all calls have, with an error if one threw.
  absl::Status ParallelFor(int64_t key_id, size_t count, const std::function<void(size_t)>& body);

  // Resizes the three budgets.
  void SetAvailableMemory(size_t bytes);

  // Decoded pixels and other temporary buffers.
  MemoryBudget& working_memory() { return working_memory_; }
  // Requests, from their arrival until they are answered.
  MemoryBudget& request_memory() { return request_memory_; }
  // Responses and pending writes, until the response has been sent.
  MemoryBudget& response_memory() { return response_memory_; }

  void RecordSmallCall() { last_small_call_time_.store(Clock::now(), std::memory_order_relaxed); }

  // Whether large photos should yield the CPU.
  bool HasRecentSmallCall(Clock::time_point now) const;

  // Whether a pool has refused a task in the last few milliseconds.
  bool IsShedding() const;

  void AppendGauges(std::vector<GaugeReading>& gauges) const;

 private:
  MemoryBudget working_memory_;
  MemoryBudget request_memory_;
  MemoryBudget response_memory_;
  const int helper_count_;
  std::atomic<Clock::time_point> last_refusal_time_{};
  std::atomic<Clock::time_point> last_small_call_time_{};
  WorkerPool helpers_;
  std::array<WorkerPool, 5> pools_;  // Indexed by WorkerPoolKind.
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_SCHEDULER_H_
