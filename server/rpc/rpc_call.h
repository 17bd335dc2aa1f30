// One gRPC call of any method, unary or streaming, driven by events of a completion queue.

#ifndef FACESPACE_SERVER_RPC_RPC_CALL_H_
#define FACESPACE_SERVER_RPC_RPC_CALL_H_

#include <grpcpp/alarm.h>
#include <grpcpp/generic/async_generic_service.h>

#include <atomic>
#include <mutex>
#include <optional>

#include "server/dispatch/call.h"
#include "server/rpc/health.h"

namespace facespace {

// What the calls on one completion queue share.
struct CallQueue {
  Dispatcher& dispatcher;
  const HealthService& health;
  grpc::AsyncGenericService& service;
  std::unique_ptr<grpc::ServerCompletionQueue> events;
  std::atomic<int> live_call_count = 0;  // The queue must stay open until this is 0.
};

// Reference-counted by its pending operations, and deletes itself after the last.
class RpcCall {
 public:
  // Requests a call on `queue`, and another when that one arrives, until the server stops.
  static void RequestNext(CallQueue& queue);

  // Handles one event of the queue, on the thread that owns `batcher`.
  static void HandleEvent(void* tag, bool ok, SearchBatcher& batcher);

 private:
  enum class EventKind { kStarted, kRead, kWritten, kFinished, kDone, kAborted };

  struct Event {
    RpcCall* call;
    EventKind kind;
  };

  explicit RpcCall(CallQueue& queue) : queue_(queue) {}

  void OnStarted(bool ok);
  void OnRead(bool ok, SearchBatcher& batcher);
  void OnHandled(const absl::Status& status);
  void OnWritten(bool ok, SearchBatcher& batcher);
  void OnDone();
  void OnAborted();

  void StartRead();
  void HandleNextRequest(std::unique_lock<std::mutex> lock, SearchBatcher& batcher);
  absl::Status ParseRequest(Message& request);
  absl::Status SerializeResponse(grpc::ByteBuffer& buffer);
  Call::Callback MakeHandledCallback();
  void PostAbort(bool is_stalled);
  void Finish(const absl::Status& status);

  // Takes a reference, which HandleEvent releases, and returns the event's tag.
  void* AcquireTag(Event& event);
  void Release();

  CallQueue& queue_;
  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  Event started_event_{this, EventKind::kStarted};
  Event read_event_{this, EventKind::kRead};
  Event written_event_{this, EventKind::kWritten};
  Event finished_event_{this, EventKind::kFinished};
  Event done_event_{this, EventKind::kDone};
  Event aborted_event_{this, EventKind::kAborted};
  std::atomic<int> reference_count_ = 0;

  std::optional<grpc::Alarm> abort_alarm_;
  std::atomic<bool> is_abort_posted_ = false;
  std::atomic<bool> is_stalled_ = false;

  // A request moves through these in order.
  grpc::ByteBuffer read_buffer_;
  std::optional<grpc::ByteBuffer> queued_request_;
  grpc::ByteBuffer current_request_;

  std::mutex mutex_;
  bool is_reading_ = false;
  bool has_read_all_ = false;
  bool is_busy_ = false;  // A request is being answered, or the call is finished.
  bool is_finished_ = false;
  bool is_peer_gone_ = false;

  // Last, so that it is destroyed first: until then, PostAbort may read the other members.
  std::optional<Call> call_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_RPC_RPC_CALL_H_
