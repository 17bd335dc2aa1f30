// The search for the highest rate that meets a latency goal.

#ifndef FACESPACE_CLIENT_LOAD_SWEEP_H_
#define FACESPACE_CLIENT_LOAD_SWEEP_H_

#include <functional>
#include <optional>
#include <vector>

#include "client/load/statistics.h"

namespace facespace {

struct LatencyGoal {
  // Also requires that every call succeeded.
  bool IsMetBy(const LoadResult& run) const;

  double ms = 0;
  double percentile = 99;
};

struct Sweep {
  LatencyGoal goal;
  LoadResult closed_loop{};
  std::vector<LoadResult> runs{};  // In order of rate.
  std::optional<size_t> best{};    // The index of the fastest run that met the goal.
};

// `run` measures one rate, or a closed loop for 0, and returns nullopt to stop the sweep. The rate
// rises in steps of a fifth of the closed loop's until it misses the goal, and the last step is
// then bisected four times.
Sweep SweepRates(const LatencyGoal& goal,
                 const std::function<std::optional<LoadResult>(double rate)>& run);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_SWEEP_H_
