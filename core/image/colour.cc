#include "core/image/colour.h"

#include <algorithm>
#include <cstddef>

#include "core/image/pixel_format.h"
#include "core/image/raster.h"
#include "core/image/vectorize.h"

namespace facespace {
namespace {

// The differences of red, green and blue from the luma.
struct RgbOffsets {
  int red;
  int green;
  int blue;
};

// `cb` and `cr` are relative to kNeutralChroma. red = 1.402 cr and blue = 1.772 cb. Green cancels
// their rounded values in 0.299 red + 0.587 green + 0.114 blue, so that the luma is preserved.
[[gnu::always_inline]] inline RgbOffsets ComputeRgbOffsets(int cb, int cr) {
  constexpr int kHalf = 1 << 13;
  const int red = (22970 * cr + kHalf) >> 14;
  const int blue = (29032 * cb + kHalf) >> 14;
  return {red, (kHalf - 8346 * red - 3181 * blue) >> 14, blue};
}

// Returns whether any pixel keeps a colour. Has no branch, so that it vectorises.
bool ClampToGamut(const uint8_t* __restrict luma, size_t pixel_count, uint8_t* __restrict cb,
                  uint8_t* __restrict cr) {
  constexpr int kUnitGain = 256;
  constexpr int kRoundingMargin = 3;
  int colour_bits = 0;
  for (size_t i = 0; i < pixel_count; ++i) {
    const int level = luma[i];
    const int old_cb = cb[i] - kNeutralChroma;
    const int old_cr = cr[i] - kNeutralChroma;
    const RgbOffsets offsets = ComputeRgbOffsets(old_cb, old_cr);
    const int rise = std::max(std::max(offsets.red, offsets.green), offsets.blue);
    const int fall = -std::min(std::min(offsets.red, offsets.green), offsets.blue);
    const auto compute_gain = [](int headroom, int offset) {
      return static_cast<int>(static_cast<float>(kUnitGain * (headroom - kRoundingMargin)) /
                              (static_cast<float>(offset) + 0.01F));
    };
    const int max_gain = std::min(compute_gain(255 - level, rise), compute_gain(level, fall));
    const int min_gain = std::max(level + rise - 255, fall - level) <= 0 ? kUnitGain : 0;
    const int gain = std::min(std::max(max_gain, min_gain), kUnitGain);
    const int new_cb = old_cb * gain / kUnitGain;
    const int new_cr = old_cr * gain / kUnitGain;
    cb[i] = kNeutralChroma + new_cb;
    cr[i] = kNeutralChroma + new_cr;
    colour_bits |= new_cb | new_cr;
  }
  return colour_bits != 0;
}

void InterleaveRgb(const uint8_t* __restrict luma, const uint8_t* __restrict cb,
                   const uint8_t* __restrict cr, size_t pixel_count, uint8_t* __restrict rgb) {
  for (size_t i = 0; i < pixel_count; ++i) {
    const RgbOffsets offsets = ComputeRgbOffsets(cb[i] - kNeutralChroma, cr[i] - kNeutralChroma);
    rgb[3 * i] = std::clamp(luma[i] + offsets.red, 0, 255);
    rgb[3 * i + 1] = std::clamp(luma[i] + offsets.green, 0, 255);
    rgb[3 * i + 2] = std::clamp(luma[i] + offsets.blue, 0, 255);
  }
}

}  // namespace

void NormalizeChroma(const GreyImage& luma, Chroma& chroma) {
  if (chroma.empty()) return;
  bool has_colour = false;
  RunVectorized([&] {
    has_colour = ClampToGamut(luma.pixels.data(), luma.pixels.size(), chroma.cb.pixels.data(),
                              chroma.cr.pixels.data());
  });
  if (!has_colour) chroma = {};
}

std::vector<uint8_t> ComposeRgb(const GreyImage& luma, const Chroma& chroma) {
  const size_t pixel_count = luma.pixels.size();
  std::vector<uint8_t> rgb(3 * pixel_count);
  if (chroma.empty()) {
    ConvertToRgb(PixelFormat::kGrey, luma.pixels.data(), pixel_count, rgb.data());
    return rgb;
  }
  RunVectorized([&] {
    InterleaveRgb(luma.pixels.data(), chroma.cb.pixels.data(), chroma.cr.pixels.data(), pixel_count,
                  rgb.data());
  });
  return rgb;
}

std::string EncodeColourPng(const GreyImage& luma, const Chroma& chroma,
                            const PngOptions& options) {
  if (chroma.empty()) return EncodePng(luma, options);
  return EncodeRaster({luma.width, luma.height}, 3, ComposeRgb(luma, chroma).data(), options);
}

}  // namespace facespace
