// Demuxes and decodes the video of a source.

#ifndef FACESPACE_CLIENT_CAMERA_VIDEO_DECODER_H_
#define FACESPACE_CLIENT_CAMERA_VIDEO_DECODER_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "client/camera/ffmpeg.h"
#include "client/camera/video_source.h"

namespace facespace {

struct VideoDecoderOptions {
  std::string format{};  // The name of FFmpeg's demuxer. Empty to detect it.
  std::map<std::string, std::string> ffmpeg_options{};  // For the protocol, demuxer and decoder.
  bool is_live_pipe = false;
  double timeout_seconds = 10;  // For opening a network source, and for each of its packets.
};

// Not thread-safe.
class VideoDecoder {
 public:
  // Fails as CheckAvResult does, or with INVALID_REQUEST for `options`. `stop` interrupts the calls
  // on a network source.
  static absl::StatusOr<std::unique_ptr<VideoDecoder>> Open(const VideoSource& source,
                                                            const VideoDecoderOptions& options,
                                                            std::stop_token stop);

  // Returns the next frame, or null at the end. Skips the packets that cannot be decoded.
  absl::StatusOr<AvPointer<AVFrame>> ReadFrame();

  // Whether the source produces frames in real time, however slowly they are read.
  bool is_live() const { return is_live_; }

  // Of the last frame: seconds from a recording's first frame. It never decreases.
  double time_seconds() const { return time_seconds_; }

  // Packets that could not be decoded, and the end of a file that is cut short.
  int64_t damaged_packet_count() const { return damaged_packet_count_; }

  // The FFmpeg filters that turn the frames upright, each followed by a comma.
  std::string GetOrientationFilters() const;

 private:
  using Clock = std::chrono::steady_clock;

  VideoDecoder() = default;
  absl::Status OpenInput(const VideoSource& source, const VideoDecoderOptions& options);
  absl::Status OpenCodec(AvPointer<AVDictionary>& ffmpeg_options);
  absl::Status SendNextPacket();
  absl::Status CheckIoResult(int result, std::string_view action) const;
  void RestartTimeout();
  void AdvanceTime(const AVFrame& frame);

  std::stop_token stop_;
  std::optional<double> timeout_seconds_;
  Clock::time_point deadline_ = Clock::time_point::max();
  std::string label_;
  AvPointer<AVFormatContext> input_;
  AVStream* stream_ = nullptr;
  AvPointer<AVCodecContext> codec_;
  AvPointer<AVPacket> packet_{av_packet_alloc()};
  bool is_live_ = false;
  std::optional<int64_t> last_timestamp_;
  double time_seconds_ = 0;
  int64_t damaged_packet_count_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_VIDEO_DECODER_H_
