// Handles SIGTERM and SIGINT, and bounds the time from the first of them to the process's exit.

#ifndef FACESPACE_SERVER_STOP_SIGNALS_H_
#define FACESPACE_SERVER_STOP_SIGNALS_H_

#include <chrono>

namespace facespace {

inline constexpr std::chrono::seconds kShutdownGrace{5};

// Call once, before starting any thread. Signals after the first are ignored. If the process still
// runs shortly before kShutdownGrace has passed (plus `drain_time`, for SIGTERM), it exits with
// status 0 without running destructors. That loses no acknowledged write.
void InstallStopSignalHandlers(std::chrono::seconds drain_time);

// Blocks until the first signal has arrived, and returns its number.
int WaitForStopSignal();

}  // namespace facespace

#endif  // FACESPACE_SERVER_STOP_SIGNALS_H_
