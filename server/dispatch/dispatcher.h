// The part of the server that both transports call into. See call.h for the life of one call.

#ifndef FACESPACE_SERVER_DISPATCH_DISPATCHER_H_
#define FACESPACE_SERVER_DISPATCH_DISPATCHER_H_

#include <atomic>
#include <chrono>
#include <string_view>
#include <thread>

#include "server/app/context.h"
#include "server/dispatch/admission.h"
#include "server/dispatch/scheduler.h"

namespace facespace {

// After Dispatcher::Stop, running handlers are cancelled at the first of these times, and the
// transports close the remaining calls at the second.
inline constexpr std::chrono::milliseconds kShutdownCancelDelay{4000};
inline constexpr std::chrono::milliseconds kShutdownCloseDelay{4400};

struct DispatcherOptions {
  std::string_view admin_key;
  int thread_count = 1;
  // What the process may still allocate, with the galleries at their present size.
  size_t available_memory_bytes = size_t{8} << 30;
  // How long a call may wait for its peer to send or to read a message.
  std::chrono::milliseconds idle_timeout = std::chrono::minutes(5);
  int min_face_px = 0;  // As in ImageInput.
};

// Every Call must be destroyed first. Thread-safe.
class Dispatcher {
 public:
  using Clock = std::chrono::steady_clock;

  Dispatcher(State& state, const DispatcherOptions& options);

  // Stops being ready, and goes on answering.
  void Drain() { is_draining_ = true; }

  // Refuses requests that have not started, ends idle streams, and starts the shutdown delays.
  void Stop();

  // Whether a load balancer should send calls here.
  bool IsReady() const;

  // After Stop, returns once no call is open or kShutdownCloseDelay has passed.
  void WaitForOpenCalls() const;

  size_t available_memory_bytes() const { return initial_available_bytes_; }
  Metrics& metrics() { return metrics_; }
  events::EventLog& event_log() { return event_log_; }
  Scheduler& scheduler() { return scheduler_; }

 private:
  friend class Call;

  std::vector<GaugeReading> ReadQueueGauges() const;
  void SuperviseCalls();
  void ResizeMemoryBudgets();

  const std::chrono::milliseconds idle_timeout_;
  const size_t initial_available_bytes_;
  const size_t initial_gallery_bytes_;
  Metrics metrics_;
  events::EventLog event_log_;
  AdmissionController admission_;
  Scheduler scheduler_;
  Services services_;
  std::atomic<bool> is_draining_ = false;
  std::atomic<Clock::time_point> stop_time_ = Clock::time_point::max();
  std::jthread supervisor_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_DISPATCH_DISPATCHER_H_
