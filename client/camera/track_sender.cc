#include "client/camera/track_sender.h"

#include <utility>

#include "proto/errors.h"

namespace facespace {
namespace {

// For a still scene without faces. It keeps the stream from idling out, and detects a lost server.
constexpr std::chrono::seconds kHeartbeatInterval(2);

bool IsTransient(const absl::Status& status) {
  const v1::ErrorReason reason = GetErrorReason(status);
  return reason == v1::SERVER_UNAVAILABLE || reason == v1::DEADLINE_PASSED ||
         reason == v1::OVERLOADED || reason == v1::RATE_LIMITED || reason == v1::DISK_FULL ||
         reason == v1::STORAGE_FAILED || reason == v1::ERROR_REASON_UNSPECIFIED;
}

}  // namespace

TrackSender::TrackSender(TrackSenderOptions options)
    : options_(std::move(options)),
      client_(options_.client),
      encoder_(options_.encoding),
      picture_request_(options_.request),
      log_(options_.request.camera()) {}

absl::Status TrackSender::Run(FrameMailbox& mailbox, const std::stop_token& stop) {
  while (true) {
    FrameMailbox::Contents contents = mailbox.Take(stop);
    if (contents.frame) FS_RETURN_IF_ERROR(SendWithRetries(*contents.frame, stop));
    if (contents.final_status) {
      contents.final_status->Update(CloseStream());
      return *contents.final_status;
    }
    // Closing ends the open events, and shows the camera as disconnected.
    if (contents.is_interrupted) CloseStream().IgnoreError();
  }
}

absl::Status TrackSender::SendWithRetries(const CapturedFrame& frame, const std::stop_token& stop) {
  const Clock::time_point deadline = Clock::now() + options_.client.deadline;
  while (true) {
    absl::Status status = SendFrame(frame);
    if (status.ok() || !IsTransient(status)) return status;
    if (!frame.is_live() && Clock::now() >= deadline) return status;
    log_.Print(Cat(status.message(), "; retrying"));
    backoff_.Sleep(stop);
    if (frame.is_live() || stop.stop_requested()) return absl::OkStatus();
  }
}

absl::Status TrackSender::SendFrame(const CapturedFrame& frame) {
  if (!open_) {
    open_.emplace(client_.Track(), TrackPrinter(options_.request.camera(), options_.prints_json));
  }
  const bool sends_picture = frame.has_changed || !open_->has_picture;
  if (!sends_picture && !open_->has_faces &&
      Clock::now() - open_->last_send_time < kHeartbeatInterval) {
    return absl::OkStatus();
  }
  v1::TrackRequest still_request;
  if (sends_picture) {
    FS_RETURN_IF_ERROR(encoder_.Encode(*frame.picture, *picture_request_.mutable_input()));
  } else {
    still_request = options_.request;
    still_request.clear_input();
    still_request.set_unchanged(true);
  }
  v1::TrackRequest& request = sends_picture ? picture_request_ : still_request;
  request.set_frame(frame.index);
  if (frame.time_seconds) request.set_time_seconds(*frame.time_seconds);

  open_->last_send_time = Clock::now();
  open_->stream.Write(request);  // If it fails, so does Read.
  const std::optional<v1::TrackResponse> response = open_->stream.Read();
  if (!response) {
    absl::Status status = open_->stream.Finish();
    open_.reset();
    status.Update(Error(v1::SERVER_UNAVAILABLE, "the server ended the stream"));
    return status;
  }
  open_->has_picture = !response->has_error();
  if (response->has_error()) {
    if (!sends_picture) return SendFrame(frame);  // As after a change of model.
    return MakeError(response->error().reason(), response->error().message());
  }
  log_.Print(Cat("sending to ", options_.client.server));
  backoff_.Reset();
  sent_count_ += static_cast<int>(sends_picture);
  open_->has_faces = !response->faces().empty();
  if (sends_picture || open_->has_faces) open_->printer.Print(*response);
  return absl::OkStatus();
}

absl::Status TrackSender::CloseStream() {
  if (!open_) return absl::OkStatus();
  open_->stream.Close();
  while (open_->stream.Read()) continue;
  absl::Status status = open_->stream.Finish();
  open_.reset();
  return status;
}

}  // namespace facespace
