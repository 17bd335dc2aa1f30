// Reads a source for as long as it lasts, and selects the frames to send.

#ifndef FACESPACE_CLIENT_CAMERA_CAPTURE_H_
#define FACESPACE_CLIENT_CAMERA_CAPTURE_H_

#include <atomic>
#include <cstdint>
#include <optional>
#include <stop_token>
#include <string>
#include <utility>

#include "absl/status/status.h"
#include "client/camera/camera_log.h"
#include "client/camera/frame_mailbox.h"
#include "client/camera/video_decoder.h"
#include "client/camera/video_source.h"

namespace facespace {

struct CaptureOptions {
  static constexpr double kDefaultLiveFramesPerSecond = 10;

  VideoSource source;
  VideoDecoderOptions decoder;
  std::string filters;  // As for `ffmpeg -vf`. They run before motion detection.
  std::optional<double> max_frames_per_second;  // By default a recording has no limit.
  int motion_threshold = 8;                     // See MotionDetector.
};

class Capture {
 public:
  // How often a still scene is put in the mailbox. It must be well below Track's timeout of 2 s.
  static constexpr double kStillIntervalSeconds = 0.5;

  Capture(const std::string& camera, CaptureOptions options, FrameMailbox& mailbox)
      : options_(std::move(options)), mailbox_(mailbox), log_(camera) {}

  // Reopens a camera that fails. Returns at the end of a recording or a pipe, on `stop`, or with an
  // error that no retry would mend.
  absl::Status Run(const std::stop_token& stop);

  // Thread-safe.
  int64_t frame_count() const { return frame_count_; }

 private:
  absl::Status ReadFrames(VideoDecoder& decoder, const std::stop_token& stop);

  const CaptureOptions options_;
  FrameMailbox& mailbox_;
  StateLog log_;
  std::atomic<int64_t> frame_count_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_CAPTURE_H_
