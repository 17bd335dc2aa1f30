// One asynchronous call, driven by completion queue events. It sends pre-serialised requests
// through grpc::GenericStub, so that the load generator spends no CPU on serialisation.

#ifndef FACESPACE_CLIENT_LOAD_ASYNC_CALL_H_
#define FACESPACE_CLIENT_LOAD_ASYNC_CALL_H_

#include <grpcpp/generic/generic_stub.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <string>

#include "client/load/step.h"

namespace facespace {

// The object is the tag of its events.
class AsyncCall {
 public:
  using Clock = std::chrono::steady_clock;

  AsyncCall(StepPtr step, Clock::time_point due) : step_(std::move(step)), due_(due) {}

  // The first event may come before this returns.
  void Start(grpc::GenericStub& stub, grpc::CompletionQueue& queue);

  // Handles one event. Returns whether the call has ended.
  bool Advance(bool ok);

  grpc::ClientContext& context() { return context_; }
  const Step& step() const { return *step_; }
  Clock::time_point due() const { return due_; }

  // Valid once the call has ended.
  const grpc::Status& status() const { return status_; }
  const std::string& response_bytes() const { return response_bytes_; }

 private:
  enum class PendingEvent { kStart, kWrite, kRead, kStatus };

  grpc::ByteBuffer NextRequest();
  void AppendResponse();

  StepPtr step_;
  Clock::time_point due_;
  grpc::ClientContext context_;
  std::unique_ptr<grpc::GenericClientAsyncResponseReader> unary_;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream_;
  // Atomic for the thread sanitizer, which cannot see that the queue orders the steps.
  std::atomic<PendingEvent> pending_event_ = PendingEvent::kStatus;
  size_t sent_ = 0;
  bool is_cut_short_ = false;
  grpc::ByteBuffer response_;
  std::string response_bytes_;
  grpc::Status status_;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_ASYNC_CALL_H_
