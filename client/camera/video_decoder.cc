#include "client/camera/video_decoder.h"

#include <algorithm>
#include <array>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <span>
#include <utility>

#include "proto/errors.h"
#include "proto/limits.h"

extern "C" {
#include <libavdevice/avdevice.h>
#include <libavutil/avstring.h>
#include <libavutil/display.h>
}

namespace facespace {
namespace {

constexpr double kDefaultFramesPerSecond = 25;

std::map<std::string, std::string> GetDefaultFfmpegOptions(const VideoSource& source) {
  // Over UDP, lost packets smear the picture until the next key frame.
  if (source.url.starts_with("rtsp")) {
    return {{"rtsp_transport", "tcp"}, {"allowed_media_types", "video"}};
  }
  if (source.url.starts_with("https:")) return {{"tls_verify", "1"}};
  return {};
}

bool HasKnownVideoCodec(const AVFormatContext& input) {
  return std::ranges::any_of(std::span(input.streams, input.nb_streams), [](const AVStream* s) {
    return s->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
           s->codecpar->codec_id != AV_CODEC_ID_NONE;
  });
}

// A playlist has a size too, and some cameras declare a huge one for their MJPEG stream.
bool IsRemoteFile(const AVFormatContext& input) {
  return input.pb != nullptr && avio_size(input.pb) > 0 &&
         av_match_name(input.iformat->name, "dash,hls,mpjpeg") == 0;
}

}  // namespace

absl::StatusOr<std::unique_ptr<VideoDecoder>> VideoDecoder::Open(const VideoSource& source,
                                                                 const VideoDecoderOptions& options,
                                                                 std::stop_token stop) {
  // FFmpeg logs URLs and fragments of them, which no filter could reliably clear of a password.
  av_log_set_callback(nullptr);
  avdevice_register_all();
  std::unique_ptr<VideoDecoder> decoder(new VideoDecoder);
  decoder->stop_ = std::move(stop);
  decoder->label_ = source.label;
  if (source.kind == VideoSourceKind::kNetwork) decoder->timeout_seconds_ = options.timeout_seconds;
  FS_RETURN_IF_ERROR(decoder->OpenInput(source, options));
  return decoder;
}

absl::Status VideoDecoder::OpenInput(const VideoSource& source,
                                     const VideoDecoderOptions& options) {
  const bool is_device = source.kind == VideoSourceKind::kDevice;
  const std::string format_name = options.format.empty() && is_device ? "v4l2" : options.format;
  const AVInputFormat* const format = av_find_input_format(format_name.c_str());
  if (format == nullptr && !format_name.empty()) {
    return Error(v1::INVALID_REQUEST, "--input-format: FFmpeg has no demuxer named ", format_name);
  }
  AvPointer<AVDictionary> ffmpeg_options;
  for (const auto& entries : {GetDefaultFfmpegOptions(source), options.ffmpeg_options}) {
    for (const auto& [key, value] : entries) {
      av_dict_set(std::inout_ptr(ffmpeg_options), key.c_str(), value.c_str(), 0);
    }
  }

  input_.reset(avformat_alloc_context());
  input_->interrupt_callback.opaque = this;
  input_->interrupt_callback.callback = [](void* opaque) {
    const auto& self = *static_cast<const VideoDecoder*>(opaque);
    return static_cast<int>(self.stop_.stop_requested() || Clock::now() > self.deadline_);
  };
  RestartTimeout();
  const int result = avformat_open_input(std::inout_ptr(input_), source.url.c_str(), format,
                                         std::inout_ptr(ffmpeg_options));
  if (result == AVERROR_PROTOCOL_NOT_FOUND) {
    return Error(v1::INVALID_REQUEST, "SOURCE must be a path, or a URL such as rtsp:// or http://");
  }
  if (result == AVERROR(EIO) && source.kind == VideoSourceKind::kNetwork) {
    return Error(v1::DATA_INVALID, "cannot open ", label_,
                 ": the host is unknown, its certificate is not trusted, or the connection broke");
  }
  FS_RETURN_IF_ERROR(CheckIoResult(result, "open"));

  is_live_ = is_device || (source.kind == VideoSourceKind::kNetwork && !IsRemoteFile(*input_)) ||
             (source.kind == VideoSourceKind::kPipe && options.is_live_pipe);
  // Probing buffers up to 5 seconds of frames.
  if (!is_live_ || !HasKnownVideoCodec(*input_)) {
    RestartTimeout();
    FS_RETURN_IF_ERROR(CheckIoResult(avformat_find_stream_info(input_.get(), nullptr), "read"));
  }
  return OpenCodec(ffmpeg_options);
}

absl::Status VideoDecoder::OpenCodec(AvPointer<AVDictionary>& ffmpeg_options) {
  // Takes the first video stream that is not cover art.
  for (AVStream* const stream : std::span(input_->streams, input_->nb_streams)) {
    if (stream_ == nullptr && stream->codecpar->codec_type == AVMEDIA_TYPE_VIDEO &&
        (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) == 0) {
      stream_ = stream;
    } else {
      stream->discard = AVDISCARD_ALL;
    }
  }
  if (stream_ == nullptr) return Error(v1::DATA_INVALID, label_, " has no video stream");
  const AVCodec* const codec = avcodec_find_decoder(stream_->codecpar->codec_id);
  const std::string action = Cat("decode the video of ", label_);
  if (codec == nullptr) return CheckAvResult(AVERROR_DECODER_NOT_FOUND, action);
  codec_.reset(avcodec_alloc_context3(codec));
  FS_RETURN_IF_ERROR(
      CheckAvResult(avcodec_parameters_to_context(codec_.get(), stream_->codecpar), action));
  codec_->pkt_timebase = stream_->time_base;
  codec_->max_pixels = kMaxImagePixels;
  FS_RETURN_IF_ERROR(
      CheckAvResult(avcodec_open2(codec_.get(), codec, std::inout_ptr(ffmpeg_options)), action));
  if (const auto* unused = av_dict_get(ffmpeg_options.get(), "", nullptr, AV_DICT_IGNORE_SUFFIX)) {
    return Error(v1::INVALID_REQUEST, "--input-option: this source has no option ", unused->key);
  }
  return absl::OkStatus();
}

absl::StatusOr<AvPointer<AVFrame>> VideoDecoder::ReadFrame() {
  AvPointer<AVFrame> frame(av_frame_alloc());
  while (true) {
    const int result = avcodec_receive_frame(codec_.get(), frame.get());
    if (result == AVERROR_EOF) return nullptr;
    if (result >= 0) break;
    if (result != AVERROR(EAGAIN)) ++damaged_packet_count_;
    FS_RETURN_IF_ERROR(SendNextPacket());
  }
  frame->sample_aspect_ratio = av_guess_sample_aspect_ratio(input_.get(), stream_, frame.get());
  AdvanceTime(*frame);
  return frame;
}

absl::Status VideoDecoder::SendNextPacket() {
  RestartTimeout();
  int result = 0;
  do {
    av_packet_unref(packet_.get());
    result = av_read_frame(input_.get(), packet_.get());
  } while (result >= 0 && packet_->stream_index != stream_->index);
  const bool is_cut_short = result == AVERROR_INVALIDDATA && !is_live_;
  // Some demuxers report a timeout as the end of the file.
  if ((result == AVERROR_EOF || is_cut_short) && Clock::now() <= deadline_) {
    damaged_packet_count_ += static_cast<int>(is_cut_short);
    avcodec_send_packet(codec_.get(), nullptr);  // Flushes the delayed frames.
    return absl::OkStatus();
  }
  FS_RETURN_IF_ERROR(CheckIoResult(result, "read"));
  if (packet_->size == 0) return absl::OkStatus();  // An empty packet would also flush.
  const bool is_corrupt = (packet_->flags & AV_PKT_FLAG_CORRUPT) != 0;
  if (avcodec_send_packet(codec_.get(), packet_.get()) < 0 || is_corrupt) ++damaged_packet_count_;
  return absl::OkStatus();
}

absl::Status VideoDecoder::CheckIoResult(int result, std::string_view action) const {
  if (result < 0 && Clock::now() > deadline_) {
    return Error(v1::DEADLINE_PASSED, "cannot ", action, " ", label_, ": no video arrived for ",
                 *timeout_seconds_, " s");
  }
  return result >= 0 ? absl::OkStatus() : CheckAvResult(result, Cat(action, " ", label_));
}

void VideoDecoder::RestartTimeout() {
  if (!timeout_seconds_) return;
  const std::chrono::duration<double> timeout(*timeout_seconds_);
  deadline_ = Clock::now() + std::chrono::duration_cast<Clock::duration>(timeout);
}

// Raw streams have no timestamps, and those of concatenated recordings jump backwards.
void VideoDecoder::AdvanceTime(const AVFrame& frame) {
  const int64_t timestamp = frame.best_effort_timestamp;
  const std::optional<int64_t> previous = std::exchange(last_timestamp_, timestamp);
  if (!previous) return;
  if (*previous != AV_NOPTS_VALUE && timestamp > *previous) {
    time_seconds_ += (static_cast<double>(timestamp) - *previous) * av_q2d(stream_->time_base);
    return;
  }
  const double rate = av_q2d(av_guess_frame_rate(input_.get(), stream_, nullptr));
  time_seconds_ += 1 / (rate > 0 ? rate : kDefaultFramesPerSecond);
}

std::string VideoDecoder::GetOrientationFilters() const {
  const uint8_t* const data = av_stream_get_side_data(stream_, AV_PKT_DATA_DISPLAYMATRIX, nullptr);
  if (data == nullptr) return "";
  std::array<int32_t, 9> matrix{};
  std::memcpy(matrix.data(), data, sizeof(matrix));
  const double counterclockwise_degrees = av_display_rotation_get(matrix.data());
  if (std::isnan(counterclockwise_degrees)) return "";
  constexpr std::array kFilters = {"", "transpose=cclock,", "hflip,vflip,", "transpose=clock,"};
  return kFilters[(std::lround(counterclockwise_degrees / 90) + 4) % 4];
}

}  // namespace facespace
