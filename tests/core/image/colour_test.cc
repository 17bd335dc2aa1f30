#include "core/image/colour.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <string>
#include <vector>

#include "core/image/mat.h"
#include "core/image/raster_builder.h"
#include "core/image/raw_pixels.h"
#include "core/image/transform.h"
#include "tests/core/image/encoders.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

std::string_view ViewBytes(const std::vector<uint8_t>& bytes) {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

// Returns the mean absolute difference between the RGB of `decoded` and `expected`, resized to it.
double ComputeColourError(const DecodedImage& decoded, Raster expected) {
  const Size size{decoded.image.width, decoded.image.height};
  std::vector<uint8_t> rgb = ComposeRgb(
      decoded.image, ResizeChroma(decoded.chroma, {0, 0, size.width, size.height}, size));
  cv::Mat resized;
  cv::resize(cv::Mat(expected.size.height, expected.size.width, CV_8UC3, expected.pixels.data()),
             resized, {size.width, size.height}, 0, 0, cv::INTER_AREA);
  return cv::norm(cv::Mat(resized.size(), CV_8UC3, rgb.data()), resized, cv::NORM_L1) / rgb.size();
}

TEST(Colour, EveryNormalizedColourSurvivesRgbExactly) {
  constexpr Size kSize{256, 256};
  for (int level = 0; level < 256; ++level) {
    const GreyImage luma = MakeBlankImage(kSize, level);
    Chroma chroma{luma, luma};
    for (int i = 0; i < 256 * 256; ++i) {
      chroma.cb.pixels[i] = i % 256;
      chroma.cr.pixels[i] = i / 256;
    }
    NormalizeChroma(luma, chroma);
    DecodedImage decoded = ValueOrThrow(
        ReadInterleavedPixels(kSize, PixelFormat::kRgb, ViewBytes(ComposeRgb(luma, chroma))));
    NormalizeChroma(decoded.image, decoded.chroma);
    ASSERT_TRUE(decoded.image == luma && decoded.chroma == chroma) << level;
  }
}

TEST(Colour, KeepsRgbToWithinTwoLevels) {
  cv::Mat rgb(300, 300, CV_8UC3);
  cv::RNG(1).fill(rgb, cv::RNG::UNIFORM, 2, 254);
  DecodedImage decoded = ValueOrThrow(ReadInterleavedPixels(
      {300, 300}, PixelFormat::kRgb, {rgb.ptr<char>(), rgb.total() * rgb.elemSize()}));
  NormalizeChroma(decoded.image, decoded.chroma);
  std::vector<uint8_t> restored = ComposeRgb(decoded.image, decoded.chroma);
  EXPECT_LE(cv::norm(cv::Mat(rgb.size(), CV_8UC3, restored.data()), rgb, cv::NORM_INF), 2);
}

TEST(Colour, EveryDecoderKeepsTheChromaAndTheSameLuma) {
  const Raster image = MakeColourImage({613, 355});
  std::vector<std::string> files{EncodeRaster(image.size, 3, image.pixels.data(), {}),
                                 Cat("P6 613 355 255\n", ViewBytes(image.pixels)),
                                 EncodeWebp(image, /*lossless=*/false), EncodeHeif(image)};
  for (const Size sampling : {Size{1, 1}, {2, 1}, {1, 2}, {2, 2}, {4, 1}, {3, 2}}) {
    files.push_back(EncodeJpeg(image, {.luma_sampling = sampling}));
    files.push_back(EncodeJpeg(image, {.progressive = true, .luma_sampling = sampling}));
  }
  for (int index = 0; const std::string& file : files) {
    for (const int min_side_px : {0, 170, 80, 40}) {
      const DecodedImage decoded = ValueOrThrow(DecodeReduced(file, min_side_px));
      EXPECT_LT(ComputeColourError(decoded, image), min_side_px == 40 ? 7 : 5)
          << index << " at " << min_side_px;
      EXPECT_TRUE(decoded.image.pixels ==
                  ValueOrThrow(DecodeRaster(file, {.min_side_px = min_side_px})).pixels)
          << index << " at " << min_side_px;
    }
    ++index;
  }
}

TEST(Colour, ChromaFollowsOrientationAndInterlacedRuns) {
  const Raster image = MakeColourImage({601, 90});
  const auto build = [&](const DecodeOptions& options, int orientation, int x_step) {
    RasterBuilder builder(options, /*header_only=*/false);
    ValueOrThrow(builder.SetSize(image.size.width, image.size.height));
    builder.Start(PixelFormat::kRgb);
    builder.set_orientation(orientation);
    for (int y = 0; y < image.size.height; ++y) {
      for (int first = 0; first < x_step; ++first) {
        std::vector<uint8_t> run;
        for (int x = first; x < image.size.width; x += x_step) {
          run.append_range(std::span(image.pixels).subspan(3 * (y * image.size.width + x), 3));
        }
        ValueOrThrow(
            builder.WriteRun({first, y, static_cast<int>(run.size() / 3), x_step}, run.data()));
      }
    }
    return ValueOrThrow(std::move(builder).Finish());
  };
  for (int orientation = 1; orientation <= 8; ++orientation) {
    const DecodedImage decoded = ToDecodedImage(build({.keep_chroma = true}, orientation, 1));
    EXPECT_LT(ComputeColourError(decoded, build({.grey = false}, orientation, 1)), 2);
    EXPECT_TRUE(build({.keep_chroma = true}, orientation, 2 << orientation % 3).chroma ==
                decoded.chroma);
  }
}

TEST(RawPixels, EveryFormatGivesTheSameImage) {
  Raster image = MakeColourImage({601, 91});
  const DecodedImage expected =
      ValueOrThrow(DecodeReduced(EncodeRaster(image.size, 3, image.pixels.data(), {}), 0));
  const auto expect_same = [&](const absl::StatusOr<DecodedImage>& decoded) {
    ASSERT_TRUE(decoded.ok()) << decoded.status();
    EXPECT_TRUE(decoded->image == expected.image && decoded->chroma == expected.chroma);
  };
  expect_same(ReadInterleavedPixels(image.size, PixelFormat::kRgb, ViewBytes(image.pixels)));
  for (const auto& [format, code] : {std::pair{PixelFormat::kBgr, cv::COLOR_RGB2BGR},
                                     {PixelFormat::kRgba, cv::COLOR_RGB2RGBA}}) {
    cv::Mat converted;
    cv::cvtColor(cv::Mat(91, 601, CV_8UC3, image.pixels.data()), converted, code);
    expect_same(ReadInterleavedPixels(
        image.size, format, {converted.ptr<char>(), converted.total() * converted.elemSize()}));
  }
  const std::string planes =
      Cat(ViewBytes(expected.image.pixels), ViewBytes(expected.chroma.cb.pixels),
          ViewBytes(expected.chroma.cr.pixels));
  expect_same(ReadYuv420Pixels(image.size, planes));
  EXPECT_TRUE(FailsWith(ReadYuv420Pixels({602, 91}, planes), v1::INVALID_REQUEST, "need"));
  EXPECT_TRUE(FailsWith(ReadInterleavedPixels(image.size, PixelFormat::kRgb, planes),
                        v1::INVALID_REQUEST, "need 164073"));
  EXPECT_TRUE(FailsWith(ReadYuv420Pixels({-1, 91}, planes), v1::IMAGE_EMPTY));
}

}  // namespace
}  // namespace facespace
