// Sends captured frames to Track.

#ifndef FACESPACE_CLIENT_CAMERA_TRACK_SENDER_H_
#define FACESPACE_CLIENT_CAMERA_TRACK_SENDER_H_

#include <chrono>
#include <cstdint>
#include <optional>
#include <stop_token>

#include "absl/status/status.h"
#include "client/camera/backoff.h"
#include "client/camera/camera_log.h"
#include "client/camera/frame_encoder.h"
#include "client/camera/frame_mailbox.h"
#include "client/client.h"

namespace facespace {

struct TrackSenderOptions {
  ClientOptions client;
  v1::TrackRequest request;  // What every frame carries: the camera, gallery and settings.
  FrameEncoding encoding = FrameEncoding::kRaw;
  bool prints_json = false;
};

// Keeps one frame in flight, so that no queue can build up between the camera and the server.
class TrackSender {
 public:
  explicit TrackSender(TrackSenderOptions options);

  // Sends the frames of `mailbox` until it is closed or `stop` is requested, and then waits until
  // their events are stored. While the server is unavailable, it drops live frames, and retries a
  // recorded one for as long as the client's deadline. Any other error ends it.
  absl::Status Run(FrameMailbox& mailbox, const std::stop_token& stop);

  // Frames whose picture the server has processed.
  int64_t sent_count() const { return sent_count_; }

 private:
  using Clock = std::chrono::steady_clock;

  struct OpenStream {
    Stream<v1::TrackRequest, v1::TrackResponse> stream;
    TrackPrinter printer;
    bool has_picture = false;  // The server can repeat the last frame.
    bool has_faces = false;
    Clock::time_point last_send_time{};
  };

  absl::Status SendWithRetries(const CapturedFrame& frame, const std::stop_token& stop);
  absl::Status SendFrame(const CapturedFrame& frame);
  absl::Status CloseStream();

  const TrackSenderOptions options_;
  const Client client_;
  FrameEncoder encoder_;
  v1::TrackRequest picture_request_;  // Reused, with its buffer.
  std::optional<OpenStream> open_;
  StateLog log_;
  ReconnectBackoff backoff_;
  int64_t sent_count_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_TRACK_SENDER_H_
