// A bounded task queue with its own threads, shared fairly between API keys.

#ifndef FACESPACE_SERVER_DISPATCH_WORKER_POOL_H_
#define FACESPACE_SERVER_DISPATCH_WORKER_POOL_H_

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <mutex>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/status/status.h"
#include "server/dispatch/search_batcher.h"

namespace facespace {

using Deadline = std::chrono::steady_clock::time_point;

// Serves the keys in round-robin order, and each key's tasks in order of submission. Thread-safe.
class WorkerPool {
 public:
  // Gets its thread's batcher, and must not throw.
  using Task = std::function<void(SearchBatcher&)>;

  // A key may queue tasks until it has as many as there are free slots: 2,048 if it is alone.
  static constexpr size_t kQueueCapacity = 4096;

  struct Options {
    std::string_view name;
    int thread_count = 1;
    int max_threads_per_key = thread_count;
    bool is_low_priority = false;
  };

  WorkerPool(const Options& options, Metrics& metrics);
  // Runs the queued tasks first.
  ~WorkerPool();

  // Fails with OVERLOADED if the key's share of the queue is full, or if the task is predicted to
  // start after `deadline`.
  absl::Status Submit(int64_t key_id, Deadline deadline, Task task);

  // Never fails. For the continuation of a call that has been accepted already.
  void SubmitContinuation(int64_t key_id, Task task);

  std::string_view name() const { return options_.name; }
  size_t queue_length() const;

 private:
  struct KeyQueue {
    int64_t key_id = 0;
    std::deque<Task> tasks{};
    int running_count = 0;
  };
  using KeyQueues = std::list<KeyQueue>;

  // The caller holds `mutex_` for these four.
  absl::Status CheckRoom(int64_t key_id, Deadline deadline) const;
  void Enqueue(int64_t key_id, Task task);
  KeyQueues::iterator FindRunnableQueue();
  void RunTask(KeyQueues::iterator queue, std::unique_lock<std::mutex>& lock,
               SearchBatcher& batcher);

  void RunWorker(Metrics& metrics);

  const Options options_;
  mutable std::mutex mutex_;
  std::condition_variable task_added_;
  KeyQueues queues_;  // Of the keys with queued or running tasks, least recently served first.
  size_t queue_length_ = 0;
  std::chrono::nanoseconds mean_task_time_{0};
  bool is_stopping_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_WORKER_POOL_H_
