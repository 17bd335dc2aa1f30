#include "core/base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace facespace {

int GetCoreCount() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof(allowed), &allowed) == 0) return CPU_COUNT(&allowed);
  return std::max(1, static_cast<int>(std::thread::hardware_concurrency()));
}

void ParallelFor(size_t count, const std::function<void(size_t)>& body, int thread_count) {
  std::atomic<size_t> next = 0;
  std::mutex exception_mutex;
  std::exception_ptr first_exception;
  const auto run_loop = [&] {
    try {
      for (size_t i = next++; i < count; i = next++) body(i);
    } catch (...) {
      next = count;
      const std::lock_guard lock(exception_mutex);
      if (!first_exception) first_exception = std::current_exception();
    }
  };
  std::vector<std::jthread> threads;
  for (size_t i = 1; i < std::min<size_t>(count, thread_count); ++i) threads.emplace_back(run_loop);
  run_loop();
  threads.clear();
  if (first_exception) std::rethrow_exception(first_exception);
}

}  // namespace facespace
