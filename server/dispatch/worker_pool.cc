#include "server/dispatch/worker_pool.h"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "proto/errors.h"

namespace facespace {
namespace {

constexpr int kLowPriorityNiceness = 10;

// The time constant, in tasks, of the exponential moving average of their duration.
constexpr int kAveragedTaskCount = 32;

// A shorter queue may drain at any moment, so its length does not predict the delay.
constexpr size_t kMinPredictiveLength = 16;

}  // namespace

WorkerPool::WorkerPool(const Options& options, Metrics& metrics) : options_(options) {
  for (int i = 0; i < options.thread_count; ++i) {
    threads_.emplace_back(&WorkerPool::RunWorker, this, std::ref(metrics));
  }
}

WorkerPool::~WorkerPool() {
  {
    const std::lock_guard lock(mutex_);
    is_stopping_ = true;
  }
  task_added_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

absl::Status WorkerPool::Submit(int64_t key_id, Deadline deadline, Task task) {
  {
    const std::lock_guard lock(mutex_);
    FS_RETURN_IF_ERROR(CheckRoom(key_id, deadline));
    Enqueue(key_id, std::move(task));
  }
  task_added_.notify_one();
  return absl::OkStatus();
}

void WorkerPool::SubmitContinuation(int64_t key_id, Task task) {
  {
    const std::lock_guard lock(mutex_);
    Enqueue(key_id, std::move(task));
  }
  task_added_.notify_one();
}

size_t WorkerPool::queue_length() const {
  const std::lock_guard lock(mutex_);
  return queue_length_;
}

// The errors are static because building one costs more than the rest of a refusal.
absl::Status WorkerPool::CheckRoom(int64_t key_id, Deadline deadline) const {
  const auto own_queue = std::ranges::find(queues_, key_id, &KeyQueue::key_id);
  const size_t own_length = own_queue != queues_.end() ? own_queue->tasks.size() : 0;
  if (own_length + queue_length_ >= kQueueCapacity) {
    static const absl::Status kQueueFull =
        Error(v1::OVERLOADED, "this key's share of the queue is full; try again later");
    return kQueueFull;
  }
  // Round-robin runs at most `own_length` tasks of each key first.
  const size_t tasks_ahead = std::min(queue_length_, own_length * queues_.size());
  // The factor 3/2 keeps calls from being accepted just in time to miss their deadlines.
  const auto delay = mean_task_time_ * 3 * static_cast<int64_t>(tasks_ahead) /
                     (2 * std::max(options_.max_threads_per_key, 1));
  if (tasks_ahead >= kMinPredictiveLength && std::chrono::steady_clock::now() + delay > deadline) {
    static const absl::Status kQueueTooLong =
        Error(v1::OVERLOADED, "the queue is too long for the call's deadline; try again later");
    return kQueueTooLong;
  }
  return absl::OkStatus();
}

void WorkerPool::Enqueue(int64_t key_id, Task task) {
  auto queue = std::ranges::find(queues_, key_id, &KeyQueue::key_id);
  if (queue == queues_.end()) queue = queues_.insert(queues_.end(), {.key_id = key_id});
  queue->tasks.push_back(std::move(task));
  ++queue_length_;
}

WorkerPool::KeyQueues::iterator WorkerPool::FindRunnableQueue() {
  return std::ranges::find_if(queues_, [this](const KeyQueue& queue) {
    return !queue.tasks.empty() && queue.running_count < options_.max_threads_per_key;
  });
}

void WorkerPool::RunTask(KeyQueues::iterator queue, std::unique_lock<std::mutex>& lock,
                         SearchBatcher& batcher) {
  Task task = std::move(queue->tasks.front());
  queue->tasks.pop_front();
  --queue_length_;
  ++queue->running_count;
  queues_.splice(queues_.end(), queues_, queue);
  lock.unlock();
  std::exchange(task, nullptr)(batcher);
  lock.lock();
  if (--queue->running_count == 0 && queue->tasks.empty()) {
    queues_.erase(queue);
    return;
  }
  // Keys that arrived during the task go first.
  queues_.splice(queues_.end(), queues_, queue);
  // This thread may turn to another key, and leave a task that `max_threads_per_key` had blocked.
  if (!queue->tasks.empty() && queues_.size() > 1) task_added_.notify_one();
}

void WorkerPool::RunWorker(Metrics& metrics) {
  // On Linux, the priority of a thread id applies to that thread alone.
  if (options_.is_low_priority) {
    setpriority(PRIO_PROCESS, gettid(), getpriority(PRIO_PROCESS, gettid()) + kLowPriorityNiceness);
  }
  SearchBatcher batcher(metrics);
  std::unique_lock lock(mutex_);
  while (true) {
    KeyQueues::iterator queue;
    const auto find_task = [&] { return (queue = FindRunnableQueue()) != queues_.end(); };
    task_added_.wait(lock, [&] { return find_task() || is_stopping_; });
    if (queue == queues_.end()) return;
    const auto start_time = std::chrono::steady_clock::now();
    int task_count = 0;
    do {
      RunTask(queue, lock, batcher);
      ++task_count;
    } while (batcher.WantsMore() && find_task());
    lock.unlock();
    batcher.Flush();
    const auto task_time = (std::chrono::steady_clock::now() - start_time) / task_count;
    lock.lock();
    mean_task_time_ += (task_time - mean_task_time_) / kAveragedTaskCount;
  }
}

}  // namespace facespace
