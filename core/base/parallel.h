// Parallel loops.

#ifndef FACESPACE_CORE_BASE_PARALLEL_H_
#define FACESPACE_CORE_BASE_PARALLEL_H_

#include <cstddef>
#include <functional>

namespace facespace {

// Returns the number of cores in this process's affinity mask.
int GetCoreCount();

// Calls `body(i)` for each i in [0, count) on up to `thread_count` threads, including the calling
// thread, and waits for all calls. If one throws, the remaining indices are skipped and the first
// exception is rethrown on the calling thread.
void ParallelFor(size_t count, const std::function<void(size_t)>& body,
                 int thread_count = GetCoreCount());

}  // namespace facespace

#endif  // FACESPACE_CORE_BASE_PARALLEL_H_
