// Sends a workload to a server, in a closed or an open loop.

#ifndef FACESPACE_CLIENT_LOAD_DRIVER_H_
#define FACESPACE_CLIENT_LOAD_DRIVER_H_

#include <cstdint>
#include <functional>

#include "client/load/statistics.h"
#include "client/load/step.h"
#include "client/options.h"

namespace facespace {

struct LoadPlan {
  double seconds = 10;
  double warmup_seconds = 1;  // Precedes the measured time.

  // Open loop if positive: operations start at `rate` per second regardless of responses, and
  // latency counts from the scheduled time. Otherwise a closed loop keeps `concurrency` operations
  // in flight.
  double rate = 0;
  bool poisson = false;  // Exponential instead of constant intervals.
  int concurrency = 16;

  int connections = 1;
  int threads = 1;
};

// An open loop does not send an operation beyond this limit, and counts it as an error.
inline constexpr int kMaxOperationsInFlight = 20'000;

struct LoadProgress {
  double seconds = 0;  // Negative during the warm-up.
  int64_t good = 0;
  int64_t failed = 0;  // Errors and incorrect responses.
};

// Called ten times a second. False ends the run early.
using LoadProgressCallback = std::function<bool(const LoadProgress&)>;

// Returns once every call has ended. Each has `options.deadline`, and is never retried.
LoadResult RunLoad(const ClientOptions& options, const Workload& workload, const LoadPlan& plan,
                   const LoadProgressCallback& on_progress = nullptr);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_DRIVER_H_
