#include "tests/support/usage.h"

#include <ctime>
#include <fstream>
#include <stdexcept>

#include "proto/text.h"

namespace facespace {
namespace {

double ReadProcStatusMib(int pid, std::string_view field) {
  std::ifstream status(Cat("/proc/", pid, "/status"));
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(field)) return std::stod(line.substr(field.size())) / 1024;
  }
  throw std::runtime_error("the process has exited");
}

}  // namespace

double GetCpuSeconds(int pid) {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) {
    throw std::runtime_error("the process has exited");
  }
  return time.tv_sec + time.tv_nsec * 1e-9;
}

double GetResidentMib(int pid) { return ReadProcStatusMib(pid, "VmRSS:"); }
double GetPeakResidentMib(int pid) { return ReadProcStatusMib(pid, "VmHWM:"); }

ScopedCpuAffinity::ScopedCpuAffinity(int first, int count) {
  sched_getaffinity(0, sizeof(all_), &all_);
  cpu_set_t selected{};
  for (int cpu = 0, seen = 0; cpu < CPU_SETSIZE && seen < first + count; ++cpu) {
    if (CPU_ISSET(cpu, &all_) && seen++ >= first) CPU_SET(cpu, &selected);
  }
  sched_setaffinity(0, sizeof(selected), &selected);  // Fails without effect if the set is empty.
}

ScopedCpuAffinity::~ScopedCpuAffinity() { sched_setaffinity(0, sizeof(all_), &all_); }

}  // namespace facespace
