// WebP, through libwebp. Only the first frame of an animation is decoded.

#include <webp/decode.h>
#include <webp/demux.h>

#include <algorithm>

#include "core/image/decoders.h"
#include "core/image/orientation.h"

namespace facespace {
namespace {

// The incremental decoder receives this many bytes between two polls of the cancellation token.
constexpr size_t kWebpBytesPerPoll = 16 << 10;

absl::Status ReadWebpFrame(const WebPIterator& frame, RasterBuilder& builder) {
  const auto decoder = WrapUnique(WebPINewRGB(MODE_RGBA, nullptr, 0, 0), WebPIDelete);
  if (!decoder) return MakeOutOfMemoryError();
  VP8StatusCode code = VP8_STATUS_SUSPENDED;
  for (size_t size = 0; code == VP8_STATUS_SUSPENDED && size < frame.fragment.size;) {
    FS_RETURN_IF_ERROR(builder.options().cancellation.Check());
    size = std::min(size + kWebpBytesPerPoll, frame.fragment.size);
    code = WebPIUpdate(decoder.get(), frame.fragment.bytes, size);
  }
  if (code == VP8_STATUS_OUT_OF_MEMORY) return MakeOutOfMemoryError();
  int width = 0;
  int height = 0;
  int stride = 0;
  const uint8_t* rows = WebPIDecGetRGB(decoder.get(), nullptr, &width, &height, &stride);
  // The demuxer has checked that a frame of this size lies within the canvas.
  if (code != VP8_STATUS_OK || rows == nullptr || width != frame.width || height != frame.height) {
    return MakeDamagedError("WebP", "its pixel data is invalid");
  }
  builder.Start(PixelFormat::kRgba);
  for (int y = 0; y < height; ++y, rows += stride) {
    FS_RETURN_IF_ERROR(builder.WriteRun({frame.x_offset, frame.y_offset + y, width}, rows));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status DecodeWebp(std::string_view file, RasterBuilder& builder) {
  const WebPData data{AsBytes(file), file.size()};
  const auto demuxer = WrapUnique(WebPDemux(&data), WebPDemuxDelete);
  WebPIterator frame{};
  if (!demuxer || WebPDemuxGetFrame(demuxer.get(), 1, &frame) == 0) {
    return MakeDamagedError("WebP", "its chunks are incomplete");
  }
  const auto frame_owner = WrapUnique(&frame, WebPDemuxReleaseIterator);
  FS_RETURN_IF_ERROR(builder.SetSize(WebPDemuxGetI(demuxer.get(), WEBP_FF_CANVAS_WIDTH),
                                     WebPDemuxGetI(demuxer.get(), WEBP_FF_CANVAS_HEIGHT)));
  // The RGBA output. Lossless data, which includes an alpha plane, is first decoded to another four
  // bytes a pixel, with transform and entropy images and the plane itself.
  WebPBitstreamFeatures features{};
  WebPGetFeatures(frame.fragment.bytes, frame.fragment.size, &features);
  constexpr int kLossyFormat = 1;
  const size_t bytes_per_pixel = features.format == kLossyFormat && frame.has_alpha == 0 ? 4 : 10;
  builder.AddDecoderBytes(bytes_per_pixel * frame.width * (frame.height + 32) + file.size());
  if (builder.header_only()) return absl::OkStatus();

  if (WebPChunkIterator exif{}; WebPDemuxGetChunk(demuxer.get(), "EXIF", 1, &exif) != 0) {
    builder.set_orientation(
        ParseExifOrientation({reinterpret_cast<const char*>(exif.chunk.bytes), exif.chunk.size}));
    WebPDemuxReleaseChunkIterator(&exif);
  }
  return ReadWebpFrame(frame, builder);
}

}  // namespace facespace
