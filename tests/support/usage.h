// Process resource usage and CPU affinity.

#ifndef FACESPACE_TESTS_SUPPORT_USAGE_H_
#define FACESPACE_TESTS_SUPPORT_USAGE_H_

#include <sched.h>

namespace facespace {

double GetCpuSeconds(int pid);
double GetResidentMib(int pid);
double GetPeakResidentMib(int pid);

// Restricts this thread, and the threads and processes that it starts, to at most `count` of its
// current CPUs, starting at index `first`. The destructor restores the affinity.
class ScopedCpuAffinity {
 public:
  ScopedCpuAffinity(int first, int count);
  ScopedCpuAffinity(const ScopedCpuAffinity&) = delete;
  ScopedCpuAffinity& operator=(const ScopedCpuAffinity&) = delete;
  ~ScopedCpuAffinity();

 private:
  cpu_set_t all_{};
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_SUPPORT_USAGE_H_
