#include <opencv2/imgproc.hpp>

#include "core/image/mat.h"
#include "core/image/orientation.h"
#include "core/image/raster_builder.h"
#include "core/image/transform.h"
#include "tests/core/image/encoders.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(PixelFormat, MatchesOpenCv) {
  cv::Mat rgba(1, 100'003, CV_8UC4);
  cv::randu(rgba, 0, 256);
  cv::Mat3b composited(rgba.size());
  for (int x = 0; x < rgba.cols; ++x) {
    const auto pixel = rgba.at<cv::Vec4b>(x);
    for (int c = 0; c < 3; ++c) composited(x)[c] = pixel[c] * pixel[3] / 255 + 255 - pixel[3];
  }
  cv::Mat expected;
  cv::cvtColor(composited, expected, cv::COLOR_RGB2GRAY);
  for (const auto& [format, input] :
       {std::pair{PixelFormat::kRgb, composited.data}, {PixelFormat::kRgba, rgba.data}}) {
    cv::Mat1b grey(rgba.size());
    ConvertToGrey(format, input, rgba.cols, grey.data);
    EXPECT_EQ(cv::norm(grey, expected, cv::NORM_INF), 0);
    cv::Mat3b rgb(rgba.size());
    ConvertToRgb(format, input, rgba.cols, rgb.data);
    EXPECT_EQ(cv::norm(rgb, composited, cv::NORM_INF), 0);
  }
}

TEST(Orientation, MatchesOpenCv) {
  for (int orientation = 1; orientation <= 8; ++orientation) {
    Raster image = MakeColourImage({131, 70});
    cv::Mat expected = cv::Mat(70, 131, CV_8UC3, image.pixels.data()).clone();
    if (orientation >= 5) expected = expected.t();
    constexpr int kFlipCodes[] = {1, -1, 0};
    if (orientation % 4 != 1) cv::flip(expected, expected, kFlipCodes[(orientation - 2) % 4]);
    ValueOrThrow(ApplyOrientation(orientation, {}, image));
    ASSERT_EQ(image.size, (Size{expected.cols, expected.rows}));
    EXPECT_EQ(cv::norm(cv::Mat(expected.size(), CV_8UC3, image.pixels.data()), expected), 0)
        << orientation;
  }
}

TEST(RasterBuilder, AveragesBlocksOfALargeImageInAnyWriteOrder) {
  GreyImage image = MakeBlankImage({5001, 5003});
  cv::randu(View(image), 0, 256);
  const DecodeOptions options{.min_side_px = 700};
  RasterBuilder builder(options, /*header_only=*/false);
  ValueOrThrow(builder.SetSize(image.width, image.height));
  builder.Start(PixelFormat::kGrey);
  for (int y = image.height - 1; y >= 0; --y) {
    const uint8_t* row = &image.pixels[y * image.width];
    ValueOrThrow(builder.WriteRun({.x = 4990, .y = y, .pixel_count = 11}, row + 4990));
    ValueOrThrow(builder.WriteRun({.y = y, .pixel_count = 4990}, row));
  }
  Raster output = ValueOrThrow(std::move(builder).Finish());
  ASSERT_EQ(output.size, (Size{2501, 2502}));
  EXPECT_EQ(output.full_size, (Size{5001, 5003}));
  cv::Mat expected;
  cv::copyMakeBorder(View(image), expected, 0, 1, 0, 1, cv::BORDER_REPLICATE);
  cv::resize(expected, expected, {2501, 2502}, 0, 0, cv::INTER_AREA);
  EXPECT_LE(cv::norm(cv::Mat(expected.size(), CV_8U, output.pixels.data()), expected, cv::NORM_INF),
            1);
}

}  // namespace
}  // namespace facespace
