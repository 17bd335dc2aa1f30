#include "server/resource_limits.h"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <string>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/base/parallel.h"

namespace facespace {
namespace {

namespace fs = std::filesystem;

// Each unit of --threads starts a thread in both transports and in five worker pools.
constexpr size_t kThreadsPerUnit = 7;
constexpr size_t kFixedThreadCount = 16;
constexpr size_t kReducedStackBytes = size_t{2} << 20;
constexpr size_t kMinMemoryPerUnitBytes = size_t{64} << 20;
constexpr size_t kMinAddressSpacePerUnitBytes = size_t{256} << 20;

// The positive numbers at the start of a file. Cgroups write "max" or -1 for no limit.
std::vector<int64_t> ReadPositiveNumbers(const fs::path& path) {
  std::vector<int64_t> numbers;
  std::ifstream file(path);
  for (int64_t number = 0; file >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

template <typename T>
void LowerLimit(std::optional<T>& limit, T value) {
  limit = std::min(limit.value_or(value), value);
}

void ApplyCgroupDirectory(const fs::path& directory, CgroupLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    for (const int64_t bytes : ReadPositiveNumbers(directory / name)) {
      LowerLimit<size_t>(limits.memory_bytes, bytes);
    }
  }
  std::vector<int64_t> quota_and_period = ReadPositiveNumbers(directory / "cpu.max");
  for (const char* name : {"cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
    quota_and_period.append_range(ReadPositiveNumbers(directory / name));
  }
  if (quota_and_period.size() == 2) {
    LowerLimit(limits.cpu_count, static_cast<double>(quota_and_period[0]) / quota_and_period[1]);
  }
}

size_t GetMemoryLimitBytes() {
  const size_t physical_bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  return std::min(physical_bytes, ReadCgroupLimits().memory_bytes.value_or(physical_bytes));
}

// RLIMIT_DATA counts fewer mappings than RLIMIT_AS does, so treating the two alike is conservative.
size_t GetAddressSpaceLimitBytes() {
  rlimit address_space{RLIM_INFINITY, RLIM_INFINITY};
  rlimit data = address_space;
  getrlimit(RLIMIT_AS, &address_space);
  getrlimit(RLIMIT_DATA, &data);
  return std::min(address_space.rlim_cur, data.rlim_cur);
}

size_t GetThreadStackBytes() {
  size_t bytes = 0;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

}  // namespace

CgroupLimits ReadCgroupLimits(const fs::path& root) {
  CgroupLimits limits;
  std::ifstream memberships(root / "proc/self/cgroup");
  for (std::string line; std::getline(memberships, line);) {
    // ID:CONTROLLERS:PATH. Version 2 has no controller list, and is mounted without a subdirectory.
    const std::vector<std::string> columns = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (columns.size() != 3) continue;
    // In a container, the mount point is the process's own cgroup and PATH may not exist below it.
    fs::path directory = root / "sys/fs/cgroup" / columns[1];
    ApplyCgroupDirectory(directory, limits);
    for (const fs::path& component : fs::path(columns[2]).relative_path()) {
      ApplyCgroupDirectory(directory /= component, limits);
    }
  }
  return limits;
}

int GetDefaultThreadCount() {
  const double cpu_count = ReadCgroupLimits().cpu_count.value_or(GetCoreCount());
  const size_t count =
      std::min({static_cast<size_t>(GetCoreCount()), static_cast<size_t>(std::ceil(cpu_count)),
                GetMemoryLimitBytes() / kMinMemoryPerUnitBytes,
                GetAddressSpaceLimitBytes() / kMinAddressSpacePerUnitBytes});
  return std::max(static_cast<int>(count), 1);
}

void ReduceThreadStacksIfLimited() {
  if (GetAddressSpaceLimitBytes() == RLIM_INFINITY) return;
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kReducedStackBytes);
  pthread_setattr_default_np(&attributes);
  pthread_attr_destroy(&attributes);
}

size_t GetAvailableMemoryBytes(int thread_count) {
  size_t mapped_pages = 0;
  size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  const size_t page_bytes = sysconf(_SC_PAGESIZE);
  const size_t stack_bytes =
      (kThreadsPerUnit * thread_count + kFixedThreadCount) * GetThreadStackBytes();
  const auto subtract = [](size_t limit, size_t used) { return limit - std::min(limit, used); };
  return std::min(subtract(GetMemoryLimitBytes(), resident_pages * page_bytes),
                  subtract(GetAddressSpaceLimitBytes(), mapped_pages * page_bytes + stack_bytes));
}

}  // namespace facespace
