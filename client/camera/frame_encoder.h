// Converts decoded frames to the Input of a request.

#ifndef FACESPACE_CLIENT_CAMERA_FRAME_ENCODER_H_
#define FACESPACE_CLIENT_CAMERA_FRAME_ENCODER_H_

#include "absl/status/status.h"
#include "client/camera/ffmpeg.h"
#include "client/camera/frame_filter.h"
#include "facespace/v1/recognition.pb.h"

namespace facespace {

enum class FrameEncoding { kRaw, kJpeg };

// Not thread-safe.
class FrameEncoder {
 public:
  explicit FrameEncoder(FrameEncoding encoding);

  // Sets `input.pixels` or `input.image` to `frame`, with square pixels.
  absl::Status Encode(AVFrame& frame, v1::Input& input);

 private:
  absl::Status EncodeJpeg(AVFrame& frame, v1::Input& input);

  FrameEncoding encoding_;
  FrameFilter to_yuv420_;
  AvPointer<AVCodecContext> jpeg_codec_;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_FRAME_ENCODER_H_
