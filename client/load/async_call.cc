#include "client/load/async_call.h"

#include "facespace/v1/admin.pb.h"

namespace facespace {

void AsyncCall::Start(grpc::GenericStub& stub, grpc::CompletionQueue& queue) {
  if (step_->streams) {
    stream_ = stub.PrepareCall(&context_, step_->path, &queue);
    pending_event_ = PendingEvent::kStart;
    return stream_->StartCall(this);
  }
  unary_ = stub.PrepareUnaryCall(&context_, step_->path, NextRequest(), &queue);
  unary_->StartCall();
  pending_event_ = PendingEvent::kStatus;
  unary_->Finish(&response_, &status_, this);
}

bool AsyncCall::Advance(bool ok) {
  const PendingEvent done = pending_event_;
  AppendResponse();
  if (done == PendingEvent::kStatus) {
    if (is_cut_short_) status_ = grpc::Status::OK;
    return true;
  }
  is_cut_short_ = ok && done == PendingEvent::kRead && step_->is_endless;
  if (is_cut_short_) context_.TryCancel();
  if (!ok || is_cut_short_) {
    pending_event_ = PendingEvent::kStatus;
    stream_->Finish(&status_, this);
  } else if (done != PendingEvent::kWrite && sent_ < step_->requests.size()) {
    pending_event_ = PendingEvent::kWrite;
    grpc::WriteOptions options;
    if (sent_ + 1 == step_->requests.size()) options.set_last_message();
    stream_->Write(NextRequest(), options, this);
  } else {
    pending_event_ = PendingEvent::kRead;
    stream_->Read(&response_, this);
  }
  return false;
}

// Zero-copy. The transport may hold the slice after the call ends, so it shares ownership of the
// step.
grpc::ByteBuffer AsyncCall::NextRequest() {
  const std::string& bytes = step_->requests[sent_++];
  const grpc::Slice slice(
      const_cast<char*>(bytes.data()), bytes.size(),
      [](void* step) { delete static_cast<StepPtr*>(step); }, new StepPtr(step_));
  return {&slice, 1};
}

void AsyncCall::AppendResponse() {
  std::vector<grpc::Slice> slices;
  // Archive chunks are discarded, since they add up to the size of the store.
  if (response_.Valid() && step_->response_type != &v1::ArchiveChunk::default_instance() &&
      response_.Dump(&slices).ok()) {
    for (const grpc::Slice& slice : slices) {
      response_bytes_.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
    }
  }
  response_.Clear();
}

}  // namespace facespace
