#include "client/camera/frame_encoder.h"

#include <cstdint>
#include <string>
#include <utility>

#include "proto/errors.h"
#include "proto/limits.h"

extern "C" {
#include <libavutil/imgutils.h>
}

namespace facespace {
namespace {

// On the scale of `ffmpeg -q:v`, from 2 (best) to 31.
constexpr int kJpegQuantizer = 3;

}  // namespace

FrameEncoder::FrameEncoder(FrameEncoding encoding)
    : encoding_(encoding), to_yuv420_("scale=w=iw*sar:h=ih:flags=bilinear,format=yuvj420p") {}

absl::Status FrameEncoder::Encode(AVFrame& frame, v1::Input& input) {
  FS_ASSIGN_OR_RETURN(const AvPointer<AVFrame> yuv, to_yuv420_.Apply(frame));
  const int byte_count = av_image_get_buffer_size(AV_PIX_FMT_YUVJ420P, yuv->width, yuv->height, 1);
  if (encoding_ == FrameEncoding::kJpeg || std::cmp_greater(byte_count, kMaxImageBytes)) {
    return EncodeJpeg(*yuv, input);
  }
  v1::Pixels& pixels = *input.mutable_pixels();
  pixels.set_width(yuv->width);
  pixels.set_height(yuv->height);
  pixels.set_format(v1::PIXEL_FORMAT_YUV420);
  std::string& data = *pixels.mutable_data();
  data.resize(byte_count);
  return CheckAvResult(
      av_image_copy_to_buffer(reinterpret_cast<uint8_t*>(data.data()), byte_count, yuv->data,
                              yuv->linesize, AV_PIX_FMT_YUVJ420P, yuv->width, yuv->height, 1),
      "copy a frame");
}

absl::Status FrameEncoder::EncodeJpeg(AVFrame& frame, v1::Input& input) {
  constexpr char kAction[] = "encode a frame as JPEG";
  if (!jpeg_codec_ || jpeg_codec_->width != frame.width || jpeg_codec_->height != frame.height) {
    const AVCodec* const codec = avcodec_find_encoder(AV_CODEC_ID_MJPEG);
    AvPointer<AVCodecContext> context(avcodec_alloc_context3(codec));
    context->width = frame.width;
    context->height = frame.height;
    context->pix_fmt = AV_PIX_FMT_YUVJ420P;
    context->time_base = {1, 1};
    context->flags |= AV_CODEC_FLAG_QSCALE;
    FS_RETURN_IF_ERROR(CheckAvResult(avcodec_open2(context.get(), codec, nullptr), kAction));
    jpeg_codec_ = std::move(context);
  }
  frame.pts = jpeg_codec_->frame_number;  // The encoder needs increasing timestamps.
  frame.quality = kJpegQuantizer * FF_QP2LAMBDA;
  FS_RETURN_IF_ERROR(CheckAvResult(avcodec_send_frame(jpeg_codec_.get(), &frame), kAction));
  const AvPointer<AVPacket> packet(av_packet_alloc());
  FS_RETURN_IF_ERROR(
      CheckAvResult(avcodec_receive_packet(jpeg_codec_.get(), packet.get()), kAction));
  input.set_image(packet->data, packet->size);
  return absl::OkStatus();
}

}  // namespace facespace
