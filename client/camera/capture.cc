#include "client/camera/capture.h"

#include <algorithm>
#include <chrono>
#include <cmath>

#include "client/camera/backoff.h"
#include "client/camera/frame_filter.h"
#include "client/camera/motion_detector.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// The formats whose first plane is 8-bit luma. FFmpeg converts any other to the nearest of them.
constexpr char kLumaFormatFilter[] =
    "format=yuv420p|yuvj420p|yuv422p|yuvj422p|yuv444p|yuvj444p|nv12|gray";

double GetMonotonicSeconds() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// A token bucket of two frames, so that jitter drops none from a source at the limit.
class FrameRateLimiter {
 public:
  explicit FrameRateLimiter(double frames_per_second) : period_seconds_(1 / frames_per_second) {}

  bool Admit(double time_seconds) {
    if (time_seconds < due_seconds_) return false;
    due_seconds_ = std::max(due_seconds_, time_seconds - period_seconds_) + period_seconds_;
    return true;
  }

 private:
  double period_seconds_;
  double due_seconds_ = -HUGE_VAL;
};

}  // namespace

absl::Status Capture::ReadFrames(VideoDecoder& decoder, const std::stop_token& stop) {
  const bool is_live = decoder.is_live();
  FrameRateLimiter limiter(options_.max_frames_per_second.value_or(
      is_live ? CaptureOptions::kDefaultLiveFramesPerSecond : HUGE_VAL));
  FrameFilter filter(Cat(decoder.GetOrientationFilters(), options_.filters,
                         options_.filters.empty() ? "" : ",", kLumaFormatFilter));
  MotionDetector motion(options_.motion_threshold);
  const double start_seconds = GetMonotonicSeconds();
  const int64_t first_index = frame_count_;
  double last_put_seconds = 0;
  std::optional<CapturedFrame> last_still_frame;
  while (!stop.stop_requested()) {
    FS_ASSIGN_OR_RETURN(const AvPointer<AVFrame> decoded, decoder.ReadFrame());
    if (!decoded) break;
    const int64_t index = frame_count_++;
    if (index == first_index) {
      log_.Print(Cat("reading ", decoded->width, "x", decoded->height,
                     is_live ? " live video" : " recorded video"));
    }
    const double seconds = is_live ? GetMonotonicSeconds() - start_seconds : decoder.time_seconds();
    if (!limiter.Admit(seconds)) continue;
    decoded->pts = std::llround(seconds * AV_TIME_BASE);
    FS_ASSIGN_OR_RETURN(AvPointer<AVFrame> picture, filter.Apply(*decoded));
    if (!picture) continue;
    const bool has_changed = motion.DetectChange(
        {picture->data[0], picture->width, picture->height, picture->linesize[0]});
    CapturedFrame frame{std::move(picture), index, std::nullopt, has_changed};
    if (!is_live) frame.time_seconds = seconds;
    if (has_changed || seconds - last_put_seconds >= kStillIntervalSeconds) {
      mailbox_.Put(std::move(frame), stop);
      last_put_seconds = seconds;
      last_still_frame.reset();
    } else {
      last_still_frame = std::move(frame);
    }
  }
  // It gives the open events their end time.
  if (last_still_frame) mailbox_.Put(*std::move(last_still_frame), stop);
  if (frame_count_ == first_index && !stop.stop_requested()) {
    return Error(v1::DATA_INVALID, options_.source.label, " has no frame that can be decoded");
  }
  if (!is_live && decoder.damaged_packet_count() > 0) {
    log_.Print(Cat("warning: the video is damaged or cut short (", decoder.damaged_packet_count(),
                   " of its packets)"));
  }
  return absl::OkStatus();
}

absl::Status Capture::Run(const std::stop_token& stop) {
  constexpr double kStableConnectionSeconds = 10;
  const VideoSourceKind kind = options_.source.kind;
  const bool can_reopen = kind == VideoSourceKind::kNetwork || kind == VideoSourceKind::kDevice;
  for (ReconnectBackoff backoff; !stop.stop_requested(); backoff.Sleep(stop)) {
    auto decoder = VideoDecoder::Open(options_.source, options_.decoder, stop);
    const double start_seconds = GetMonotonicSeconds();
    absl::Status status = decoder.ok() ? ReadFrames(**decoder, stop) : decoder.status();
    if (stop.stop_requested()) break;
    if (!can_reopen || (decoder.ok() && !(*decoder)->is_live())) return status;
    // Repeating a password that has never worked would make the camera lock the account.
    const v1::ErrorReason reason = GetErrorReason(status);
    if (reason == v1::INVALID_REQUEST || (reason == v1::KEY_INVALID && frame_count_ == 0)) {
      return status;
    }
    mailbox_.MarkInterrupted();
    log_.Print(Cat(status.ok() ? "the video ended" : status.message(), "; reconnecting"));
    if (GetMonotonicSeconds() - start_seconds > kStableConnectionSeconds) backoff.Reset();
  }
  return absl::OkStatus();
}

}  // namespace facespace
