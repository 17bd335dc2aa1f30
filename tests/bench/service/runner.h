// Runs the benchmark sections that the command line selects.

#ifndef FACESPACE_TESTS_BENCH_SERVICE_RUNNER_H_
#define FACESPACE_TESTS_BENCH_SERVICE_RUNNER_H_

#include <span>
#include <string>
#include <vector>

namespace facespace {

struct BenchSection {
  std::string name;
  void (*run)();                  // Throws on an error or an incorrect result.
  std::vector<std::string> data;  // Required data sets. Skipped if one is missing.
  bool by_default = true;
};

// Runs the sections in `names`, or the default ones if it is empty. Returns the exit status.
int RunBenchSections(std::span<const BenchSection> sections, std::span<char* const> names);

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_SERVICE_RUNNER_H_
