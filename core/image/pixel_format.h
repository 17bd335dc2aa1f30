// Converts rows of decoded pixels to opaque grey, RGB or chroma. Thread-safe.

#ifndef FACESPACE_CORE_IMAGE_PIXEL_FORMAT_H_
#define FACESPACE_CORE_IMAGE_PIXEL_FORMAT_H_

#include <cstddef>
#include <cstdint>

namespace facespace {

// Interleaved 8-bit channels.
enum class PixelFormat { kGrey, kRgb, kBgr, kRgba, kPremultipliedRgba };

constexpr int GetChannelCount(PixelFormat format) {
  if (format == PixelFormat::kGrey) return 1;
  return format == PixelFormat::kRgb || format == PixelFormat::kBgr ? 3 : 4;
}

// All composite over white, as viewers do. Grey is the BT.601 luma, rounded as cv::cvtColor rounds
// it. `input` and `output` must not overlap.
void ConvertToGrey(PixelFormat format, const uint8_t* input, size_t pixel_count, uint8_t* output);
void ConvertToRgb(PixelFormat format, const uint8_t* input, size_t pixel_count, uint8_t* output);
void ConvertToChroma(PixelFormat format, const uint8_t* input, size_t pixel_count, uint8_t* cb,
                     uint8_t* cr);

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_PIXEL_FORMAT_H_
