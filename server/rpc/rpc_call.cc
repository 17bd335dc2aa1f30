#include "server/rpc/rpc_call.h"

#include <grpcpp/impl/codegen/proto_utils.h>
#include <grpcpp/support/proto_buffer_reader.h>

#include "absl/strings/str_replace.h"
#include "proto/address.h"
#include "proto/api/wire.h"
#include "proto/errors.h"
#include "server/dispatch/exception_boundary.h"
#include "server/dispatch/method_table.h"
#include "server/dispatch/wire_limits.h"
#include "server/rpc/reflection.h"

namespace facespace {
namespace {

using MessageCodec = grpc::SerializationTraits<Message>;

const MethodSpec* FindMethodByPath(std::string_view path, const HealthService& health) {
  constexpr std::string_view kApiPrefix = "/facespace.v1.FaceSpace/";
  if (path.starts_with(kApiPrefix)) return FindMethodSpec(path.substr(kApiPrefix.size()));
  const MethodSpec* const method = health.FindMethod(path);
  return method != nullptr ? method : FindReflectionMethod(path);
}

// gRPC names a peer by a URI such as "ipv6:%5B::1%5D:50000".
std::string GetPeerAddress(const grpc::ServerContext& context) {
  const std::string peer = absl::StrReplaceAll(context.peer(), {{"%5B", "["}, {"%5D", "]"}});
  const std::optional<HostPort> address = SplitHostPort(peer.substr(peer.find(':') + 1));
  return address ? address->host : peer;
}

CallOptions ReadCallOptions(const grpc::ServerContext& context) {
  const auto get_header = [&](const char* name) {
    const auto found = context.client_metadata().find(name);
    if (found == context.client_metadata().end()) return std::string_view();
    return std::string_view(found->second.data(), found->second.size());
  };
  CallOptions options{.api_key = std::string(ParseBearerToken(get_header("authorization"))),
                      .request_id = std::string(get_header("x-request-id"))};
  options.get_client_address = [&context] { return GetPeerAddress(context); };
  const auto timeout = context.deadline() - std::chrono::system_clock::now();
  if (timeout < std::chrono::days(365))
    options.deadline = std::chrono::steady_clock::now() + timeout;
  return options;
}

grpc::Status ToGrpcStatus(const absl::Status& status) {
  if (status.ok()) return grpc::Status::OK;
  return {static_cast<grpc::StatusCode>(status.code()), GetTruncatedMessage(status),
          SerializeErrorDetails(status)};
}

absl::Status MakePeerGoneError() {
  return Error(v1::DEADLINE_PASSED, "the caller cancelled the call, or its deadline passed");
}

}  // namespace

void RpcCall::RequestNext(CallQueue& queue) {
  auto* const call = new RpcCall(queue);
  ++queue.live_call_count;
  call->context_.AsyncNotifyWhenDone(call->AcquireTag(call->done_event_));
  queue.service.RequestCall(&call->context_, &call->stream_, queue.events.get(), queue.events.get(),
                            call->AcquireTag(call->started_event_));
}

void RpcCall::HandleEvent(void* tag, bool ok, SearchBatcher& batcher) {
  const auto [call, kind] = *static_cast<Event*>(tag);
  // The queue already orders this after AcquireTag, but ThreadSanitizer cannot see into it.
  std::ignore = call->reference_count_.load(std::memory_order_acquire);
  switch (kind) {
    case EventKind::kStarted:
      call->OnStarted(ok);
      break;
    case EventKind::kRead:
      call->OnRead(ok, batcher);
      break;
    case EventKind::kWritten:
      call->OnWritten(ok, batcher);
      break;
    case EventKind::kDone:
      call->OnDone();
      break;
    case EventKind::kAborted:
      call->OnAborted();
      break;
    case EventKind::kFinished:
      break;
  }
  call->Release();
}

void* RpcCall::AcquireTag(Event& event) {
  ++reference_count_;
  return &event;
}

void RpcCall::Release() {
  if (--reference_count_ > 0) return;
  CallQueue& queue = queue_;
  delete this;
  --queue.live_call_count;
}

void RpcCall::OnStarted(bool ok) {
  if (!ok) {
    --reference_count_;  // gRPC delivers no done event for a call that never started.
    return;
  }
  RequestNext(queue_);
  const MethodSpec* const method = FindMethodByPath(context_.method(), queue_.health);
  if (method == nullptr) {
    return stream_.Finish({grpc::UNIMPLEMENTED, "the server has no such method"},
                          AcquireTag(finished_event_));
  }
  CallOptions options = ReadCallOptions(context_);
  options.on_abort = [this](bool is_stalled) { PostAbort(is_stalled); };
  {
    const std::lock_guard lock(mutex_);
    call_.emplace(queue_.dispatcher, *method, std::move(options));
    if (is_peer_gone_) call_->Cancel(MakePeerGoneError());
  }
  if (const absl::Status admitted = call_->Admit(); !admitted.ok()) return Finish(admitted);
  const std::lock_guard lock(mutex_);
  if (!is_busy_) StartRead();
}

void RpcCall::StartRead() {
  is_reading_ = true;
  stream_.Read(&read_buffer_, AcquireTag(read_event_));
}

void RpcCall::OnRead(bool ok, SearchBatcher& batcher) {
  std::unique_lock lock(mutex_);
  is_reading_ = false;
  has_read_all_ = !ok || !call_->method().descriptor->client_streaming();
  if (ok) queued_request_.emplace().Swap(&read_buffer_);
  if (ok && !is_finished_ && call_->method().drops_stale_requests) StartRead();
  if (!is_busy_) HandleNextRequest(std::move(lock), batcher);
}

void RpcCall::HandleNextRequest(std::unique_lock<std::mutex> lock, SearchBatcher& batcher) {
  is_busy_ = queued_request_ || has_read_all_;
  if (!is_busy_) {
    if (!is_reading_) StartRead();
    return;
  }
  if (!queued_request_) {
    lock.unlock();
    if (!call_->method().descriptor->client_streaming()) {
      return Finish(Error(v1::INVALID_REQUEST, "the call ended without a request"));
    }
    ++reference_count_;
    return call_->HandleEnd([this](const absl::Status& status) {
      Finish(status);
      Release();
    });
  }
  current_request_.Swap(&*queued_request_);
  queued_request_.reset();
  lock.unlock();
  call_->Handle(
      current_request_.Length(), [this](Message& request) { return ParseRequest(request); },
      MakeHandledCallback(), &batcher);
}

absl::Status RpcCall::ParseRequest(Message& request) {
  if (current_request_.Length() > kMaxSmallRequestBytes) {
    grpc::ProtoBufferReader reader(&current_request_);
    google::protobuf::io::CodedInputStream input(&reader);
    FS_RETURN_IF_ERROR(CheckElementCount(input, *request.GetDescriptor()));
  }
  if (MessageCodec::Deserialize(&current_request_, &request).ok()) return absl::OkStatus();
  return Error(v1::INVALID_REQUEST, "the request is not a valid ", request.GetTypeName(),
               "; text must be UTF-8");
}

Call::Callback RpcCall::MakeHandledCallback() {
  ++reference_count_;
  return [this](const absl::Status& status) {
    OnHandled(status);
    Release();
  };
}

absl::Status RpcCall::SerializeResponse(grpc::ByteBuffer& buffer) {
  FS_RETURN_IF_ERROR(call_->ReserveEncodedBytes(call_->response()->ByteSizeLong()));
  bool owns_buffer = false;
  if (MessageCodec::Serialize(*call_->response(), &buffer, &owns_buffer).ok())
    return absl::OkStatus();
  return Error(v1::LIMIT_EXCEEDED, "the response is too large to send");
}

void RpcCall::OnHandled(const absl::Status& status) {
  if (!status.ok() || call_->response() == nullptr) return Finish(status);
  grpc::ByteBuffer response;
  const absl::Status serialized = CatchExceptions([&] { return SerializeResponse(response); });
  if (!serialized.ok()) return Finish(serialized);
  if (call_->method().is_stream()) return stream_.Write(response, AcquireTag(written_event_));
  call_->End(status);
  stream_.WriteAndFinish(response, {}, grpc::Status::OK, AcquireTag(finished_event_));
}

void RpcCall::OnWritten(bool ok, SearchBatcher& batcher) {
  call_->ReleaseResponse();
  if (!ok) return Finish(MakePeerGoneError());
  if (call_->has_more_responses()) return call_->Continue(MakeHandledCallback());
  if (!call_->method().descriptor->client_streaming()) return Finish(absl::OkStatus());
  HandleNextRequest(std::unique_lock(mutex_), batcher);
}

void RpcCall::OnDone() {
  if (!context_.IsCancelled()) return;
  const std::lock_guard lock(mutex_);
  is_peer_gone_ = true;
  if (call_) call_->Cancel(MakePeerGoneError());
}

// Runs under the dispatcher's lock, where the call must not be destroyed, so it defers to the
// queue.
void RpcCall::PostAbort(bool is_stalled) {
  is_stalled_ = is_stalled;
  if (is_abort_posted_.exchange(true)) return;
  int count = reference_count_;
  do {
    if (count == 0) return;  // The destructor is waiting for that lock.
  } while (!reference_count_.compare_exchange_weak(count, count + 1));
  abort_alarm_.emplace().Set(queue_.events.get(), gpr_inf_past(GPR_CLOCK_MONOTONIC),
                             &aborted_event_);
}

void RpcCall::OnAborted() {
  std::unique_lock lock(mutex_);
  const bool was_busy = std::exchange(is_busy_, true);
  lock.unlock();
  if (!was_busy) {
    Finish(call_->cancellation_status());
  } else if (is_stalled_) {
    context_.TryCancel();
  }
  is_abort_posted_ = false;
}

void RpcCall::Finish(const absl::Status& status) {
  const std::lock_guard lock(mutex_);
  is_busy_ = true;
  if (std::exchange(is_finished_, true)) return;
  call_->End(status);
  stream_.Finish(ToGrpcStatus(status), AcquireTag(finished_event_));
}

}  // namespace facespace
