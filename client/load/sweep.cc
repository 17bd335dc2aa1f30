#include "client/load/sweep.h"

#include <algorithm>

namespace facespace {
namespace {

constexpr int kStepsToPeak = 5;
constexpr int kBisectionCount = 4;

// With a high round-trip time, the closed loop's rate may be far below the server's capacity.
constexpr int kMaxSweepSteps = 25;

}  // namespace

bool LatencyGoal::IsMetBy(const LoadResult& run) const {
  return run.clean() && run.total.good() > 0 &&
         run.total.latencies.QuantileMs(percentile / 100) <= ms;
}

Sweep SweepRates(const LatencyGoal& goal,
                 const std::function<std::optional<LoadResult>(double rate)>& run) {
  Sweep sweep{.goal = goal, .closed_loop = run(0).value_or(LoadResult())};
  if (sweep.closed_loop.total.good() == 0) return sweep;
  double rate_step = sweep.closed_loop.operations / sweep.closed_loop.seconds / kStepsToPeak;
  double passing_rate = 0;
  for (int step_count = 0, bisection_count = 0;
       step_count < kMaxSweepSteps && bisection_count <= kBisectionCount; ++step_count) {
    std::optional<LoadResult> result = run(passing_rate + rate_step);
    if (!result) break;
    const bool passed = goal.IsMetBy(*result);
    sweep.runs.push_back(*std::move(result));
    if (passed) passing_rate += rate_step;
    if (!passed || bisection_count > 0) {
      rate_step /= 2;
      ++bisection_count;
    } else if (step_count >= 2 * kStepsToPeak) {
      rate_step *= 2;
    }
  }
  std::ranges::sort(sweep.runs, {}, &LoadResult::rate);
  for (size_t i = 0; i < sweep.runs.size(); ++i) {
    if (goal.IsMetBy(sweep.runs[i])) sweep.best = i;
  }
  return sweep;
}

}  // namespace facespace
