// Timing samples and their quantiles.

#ifndef FACESPACE_TESTS_BENCH_SEARCH_TIMING_H_
#define FACESPACE_TESTS_BENCH_SEARCH_TIMING_H_

#include <algorithm>
#include <chrono>
#include <cmath>
#include <string>
#include <vector>

#include "absl/strings/str_format.h"

namespace facespace {

template <typename Work>
double Milliseconds(const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

struct Timings {
  double Quantile(double fraction) const {
    std::vector<double> sorted = values;
    std::ranges::sort(sorted);
    return sorted[std::lround(fraction * static_cast<double>(sorted.size() - 1))];
  }
  double median() const { return Quantile(0.5); }

  // Formats the median and the quartiles.
  std::string Text() const {
    return absl::StrFormat("%.3g (%.3g-%.3g)", median(), Quantile(0.25), Quantile(0.75));
  }

  std::vector<double> values;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_SEARCH_TIMING_H_
