// The CPU and memory that this process may use: the lowest of the machine's, its cgroups' (versions
// 1 and 2) and its resource limits.

#ifndef FACESPACE_SERVER_RESOURCE_LIMITS_H_
#define FACESPACE_SERVER_RESOURCE_LIMITS_H_

#include <cstddef>
#include <filesystem>
#include <optional>

namespace facespace {

struct CgroupLimits {
  std::optional<size_t> memory_bytes;
  std::optional<double> cpu_count;
};

// The lowest limits of the process's cgroups and their ancestors. `root` replaces "/" in tests.
CgroupLimits ReadCgroupLimits(const std::filesystem::path& root = "/");

// The number of usable cores, lowered so that the threads' own memory fits the limits. At least 1.
int GetDefaultThreadCount();

// Under a limit on address space, gives later threads 2 MiB stacks instead of the usual 8 MiB,
// which would take a quarter of 1 GiB.
void ReduceThreadStacksIfLimited();

// The bytes that the process can still allocate, once it has started the threads that
// `--threads thread_count` implies.
size_t GetAvailableMemoryBytes(int thread_count);

}  // namespace facespace

#endif  // FACESPACE_SERVER_RESOURCE_LIMITS_H_
