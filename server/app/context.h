// The inputs of a handler, other than its request.

#ifndef FACESPACE_SERVER_APP_CONTEXT_H_
#define FACESPACE_SERVER_APP_CONTEXT_H_

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string_view>
#include <vector>

#include "core/base/cancellation.h"
#include "facespace/v1/admin.pb.h"
#include "server/app/memory_budget.h"
#include "server/app/response_budget.h"
#include "server/app/track_sessions.h"
#include "server/auth/principal.h"
#include "server/events/event_log.h"
#include "server/state/state.h"
#include "server/telemetry/metrics.h"

namespace facespace {

// Admits one model activation at a time and holds its progress. Thread-safe.
class ActivationSlot {
 public:
  // Returns false if another activation is running.
  bool Claim(const std::string& model_id, size_t face_count);
  void ReportProgress(size_t faces_done);
  void Release();
  std::optional<v1::GetStatusResponse::Activation> progress() const;

 private:
  mutable std::mutex mutex_;
  std::optional<v1::GetStatusResponse::Activation> progress_;
};

// Shared by all calls.
struct Services {
  State& state;
  Metrics& metrics;
  events::EventLog& events;
  MemoryBudget& working_memory;  // For decoded pixels and other temporary buffers.
  int thread_count = 1;          // The most threads that Context::parallel_for uses.
  int min_face_px = 0;           // For a request without Input.min_face_size.
  std::function<std::vector<GaugeReading>()> read_queue_gauges{};
  ActivationSlot activation{};
  TrackSessions track_sessions{};
  std::atomic<bool> is_stopping = false;
};

// For one request message. Any thread may use it until the handler returns.
struct Context {
  Services& services;
  std::shared_ptr<const Snapshot> snapshot;  // Pinned, so the request sees one model and revision.
  Principal principal;
  std::string_view method;
  // Fails once the deadline has passed, the caller has gone, the key has been revoked, or the
  // shutdown grace has ended.
  CancellationToken cancellation;
  // For responses whose size the request's does not bound, and for the data of a PendingWrite.
  ResponseBudget& response_budget;
  // Calls `body(i)` for each i below `count` on the scheduler's threads, and waits. Fails if a call
  // of `body` throws.
  std::function<absl::Status(size_t count, const std::function<void(size_t)>& body)> parallel_for;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_CONTEXT_H_
