#include "server/dispatch/scheduler.h"

#include <algorithm>
#include <latch>
#include <memory>
#include <mutex>
#include <utility>

#include "server/dispatch/exception_boundary.h"

namespace facespace {
namespace {

constexpr int kAdminThreadCount = 3;
constexpr std::chrono::milliseconds kSheddingPeriod(20);
constexpr std::chrono::milliseconds kSmallCallRecency(2);

// A deeper queue would add delay and no throughput. One key can fill half of it.
constexpr size_t kMaxRequestMemoryBytes = size_t{1} << 30;

// The number of threads or of open calls bounds the total of the uncounted reservations.
constexpr MemoryBudget::Options kWorkingMemoryOptions{
    .purpose = "decoding", .max_uncounted_bytes = 6 << 20, .max_small_bytes = 32 << 20};
constexpr MemoryBudget::Options kRequestMemoryOptions{.purpose = "requests",
                                                      .max_uncounted_bytes = 16 << 10,
                                                      .max_small_bytes = kMaxSmallRequestBytes};
// A page of a list and a chunk of a backup count as small.
constexpr MemoryBudget::Options kResponseMemoryOptions{
    .purpose = "responses", .max_uncounted_bytes = 16 << 10, .max_small_bytes = 4 << 20};

// Has one thread more than a key may occupy, so that another key's call starts at once.
WorkerPool::Options MakeLowPriorityOptions(std::string_view name, int threads_per_key) {
  return {.name = name,
          .thread_count = threads_per_key + 1,
          .max_threads_per_key = threads_per_key,
          .is_low_priority = true};
}

// Shared with the helper tasks, which may start after the loop has ended.
class ParallelLoop {
 public:
  ParallelLoop(size_t count, const std::function<void(size_t)>& body)
      : count_(count), body_(body), unfinished_(static_cast<std::ptrdiff_t>(count)) {}

  void RunIterations() {
    for (size_t i = next_index_++; i < count_; i = next_index_++) {
      try {
        body_(i);
      } catch (...) {
        std::call_once(failure_once_, [this] { status_ = ConvertCurrentException(); });
      }
      unfinished_.count_down();
    }
  }

  absl::Status Wait() {
    unfinished_.wait();
    return status_;
  }

 private:
  const size_t count_;
  const std::function<void(size_t)>& body_;
  std::atomic<size_t> next_index_ = 0;
  std::latch unfinished_;
  std::once_flag failure_once_;
  absl::Status status_;
};

}  // namespace

Scheduler::Scheduler(const Options& options, Metrics& metrics)
    : working_memory_(kWorkingMemoryOptions, 0),
      request_memory_(kRequestMemoryOptions, 0),
      response_memory_(kResponseMemoryOptions, 0),
      helper_count_(options.thread_count - 1),
      helpers_({.name = "helper", .thread_count = helper_count_, .is_low_priority = true}, metrics),
      pools_{WorkerPool({.name = "small", .thread_count = options.thread_count}, metrics),
             WorkerPool(MakeLowPriorityOptions("large", options.thread_count), metrics),
             WorkerPool(MakeLowPriorityOptions("bulk", options.thread_count), metrics),
             WorkerPool(MakeLowPriorityOptions("admin", kAdminThreadCount), metrics),
             WorkerPool(
                 {.name = "quick", .thread_count = options.is_replica ? options.thread_count : 1},
                 metrics)} {
  SetAvailableMemory(options.available_memory_bytes);
}

absl::Status Scheduler::Submit(WorkerPoolKind pool, int64_t key_id, Deadline deadline,
                               WorkerPool::Task task) {
  absl::Status status = pools_[std::to_underlying(pool)].Submit(key_id, deadline, std::move(task));
  if (!status.ok()) last_refusal_time_ = Clock::now();
  return status;
}

void Scheduler::SubmitContinuation(WorkerPoolKind pool, int64_t key_id, WorkerPool::Task task) {
  if (pool == WorkerPoolKind::kInline) pool = WorkerPoolKind::kQuick;
  pools_[std::to_underlying(pool)].SubmitContinuation(key_id, std::move(task));
}

absl::Status Scheduler::ParallelFor(int64_t key_id, size_t count,
                                    const std::function<void(size_t)>& body) {
  const auto loop = std::make_shared<ParallelLoop>(count, body);
  for (int i = 0; i < helper_count_ && i + 1 < static_cast<int64_t>(count); ++i) {
    // The calling thread runs whatever no helper takes, so a failure here loses nothing.
    CatchExceptions([&] {
      return helpers_.Submit(key_id, Deadline::max(),
                             [loop](SearchBatcher&) { loop->RunIterations(); });
    }).IgnoreError();
  }
  loop->RunIterations();
  return loop->Wait();
}

void Scheduler::SetAvailableMemory(size_t bytes) {
  working_memory_.SetCapacity(bytes / 100 * kWorkingMemoryPercent);
  request_memory_.SetCapacity(
      std::min(bytes / 100 * kRequestMemoryPercent, kMaxRequestMemoryBytes));
  response_memory_.SetCapacity(bytes / 100 * kResponseMemoryPercent);
}

bool Scheduler::HasRecentSmallCall(Clock::time_point now) const {
  return now - last_small_call_time_.load(std::memory_order_relaxed) < kSmallCallRecency;
}

bool Scheduler::IsShedding() const {
  return Clock::now() - last_refusal_time_.load() < kSheddingPeriod;
}

void Scheduler::AppendGauges(std::vector<GaugeReading>& gauges) const {
  gauges.push_back({"facespace_queued_bytes", "Bytes of requests that are not yet answered.",
                    static_cast<double>(request_memory_.used_bytes())});
  gauges.push_back({"facespace_decoding_bytes", "Memory reserved for decoding.",
                    static_cast<double>(working_memory_.used_bytes())});
  gauges.push_back({"facespace_response_bytes", "Memory reserved for responses.",
                    static_cast<double>(response_memory_.used_bytes())});
  for (const WorkerPool& pool : pools_) {
    gauges.push_back({"facespace_queue_length", "Requests that wait in each lane.",
                      static_cast<double>(pool.queue_length()), "lane", std::string(pool.name())});
  }
}

}  // namespace facespace
