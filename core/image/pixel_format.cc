#include "core/image/pixel_format.h"

#include <algorithm>
#include <type_traits>

#include "core/image/grey_image.h"
#include "core/image/vectorize.h"

namespace facespace {
namespace {

// Returns the red (0), green (1) or blue (2) of `pixel`, composited over white.
template <PixelFormat kFormat>
[[gnu::always_inline]] inline uint16_t LoadChannel(const uint8_t* pixel, int channel) {
  if constexpr (kFormat == PixelFormat::kGrey) {
    return pixel[0];
  } else if constexpr (kFormat == PixelFormat::kRgb) {
    return pixel[channel];
  } else if constexpr (kFormat == PixelFormat::kBgr) {
    return pixel[2 - channel];
  } else if constexpr (kFormat == PixelFormat::kRgba) {
    return static_cast<uint16_t>(pixel[channel] * pixel[3]) / 255 + 255 - pixel[3];
  } else {
    const uint16_t sum = pixel[channel] + 255 - pixel[3];
    return sum < 255 ? sum : 255;
  }
}

// 0.299 R + 0.587 G + 0.114 B, with 15 fractional bits.
template <PixelFormat kFormat>
[[gnu::always_inline]] inline int LoadLuma(const uint8_t* pixel) {
  return (9798 * LoadChannel<kFormat>(pixel, 0) + 19235 * LoadChannel<kFormat>(pixel, 1) +
          3735 * LoadChannel<kFormat>(pixel, 2) + (1 << 14)) >>
         15;
}

template <PixelFormat kFormat>
void ConvertRowToGrey(const uint8_t* __restrict input, size_t pixel_count,
                      uint8_t* __restrict output) {
  for (size_t i = 0; i < pixel_count; ++i) {
    output[i] = LoadLuma<kFormat>(input + GetChannelCount(kFormat) * i);
  }
}

template <PixelFormat kFormat>
void ConvertRowToRgb(const uint8_t* __restrict input, size_t pixel_count,
                     uint8_t* __restrict output) {
  for (size_t i = 0; i < pixel_count; ++i) {
    for (int c = 0; c < 3; ++c) {
      output[3 * i + c] = LoadChannel<kFormat>(input + GetChannelCount(kFormat) * i, c);
    }
  }
}

// Cb = 128 + (B - Y) / 1.772 and Cr = 128 + (R - Y) / 1.402, with 15 fractional bits.
template <PixelFormat kFormat>
void ConvertRowToChroma(const uint8_t* __restrict input, size_t pixel_count, uint8_t* __restrict cb,
                        uint8_t* __restrict cr) {
  constexpr int kOffset = (kNeutralChroma << 15) + (1 << 14);
  for (size_t i = 0; i < pixel_count; ++i) {
    const uint8_t* pixel = input + GetChannelCount(kFormat) * i;
    const int luma = LoadLuma<kFormat>(pixel);
    cb[i] = std::min(((LoadChannel<kFormat>(pixel, 2) - luma) * 18492 + kOffset) >> 15, 255);
    cr[i] = std::min(((LoadChannel<kFormat>(pixel, 0) - luma) * 23372 + kOffset) >> 15, 255);
  }
}

// Calls `convert` with `format` as a std::integral_constant.
template <typename Convert>
void DispatchFormat(PixelFormat format, const Convert& convert) {
  using enum PixelFormat;
  RunVectorized([&] {
    switch (format) {
      case kGrey:
        return convert(std::integral_constant<PixelFormat, kGrey>());
      case kRgb:
        return convert(std::integral_constant<PixelFormat, kRgb>());
      case kBgr:
        return convert(std::integral_constant<PixelFormat, kBgr>());
      case kRgba:
        return convert(std::integral_constant<PixelFormat, kRgba>());
      case kPremultipliedRgba:
        return convert(std::integral_constant<PixelFormat, kPremultipliedRgba>());
    }
  });
}

}  // namespace

void ConvertToGrey(PixelFormat format, const uint8_t* input, size_t pixel_count, uint8_t* output) {
  if (format == PixelFormat::kGrey) {
    std::copy_n(input, pixel_count, output);
    return;
  }
  DispatchFormat(format, [&](auto constant) {
    ConvertRowToGrey<decltype(constant)::value>(input, pixel_count, output);
  });
}

void ConvertToRgb(PixelFormat format, const uint8_t* input, size_t pixel_count, uint8_t* output) {
  DispatchFormat(format, [&](auto constant) {
    ConvertRowToRgb<decltype(constant)::value>(input, pixel_count, output);
  });
}

void ConvertToChroma(PixelFormat format, const uint8_t* input, size_t pixel_count, uint8_t* cb,
                     uint8_t* cr) {
  DispatchFormat(format, [&](auto constant) {
    ConvertRowToChroma<decltype(constant)::value>(input, pixel_count, cb, cr);
  });
}

}  // namespace facespace
