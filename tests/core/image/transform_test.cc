#include "core/image/transform.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <opencv2/imgproc.hpp>
#include <random>

#include "core/image/mat.h"

namespace facespace {
namespace {

TEST(Resize, MatchesOpenCvAreaInterpolation) {
  std::mt19937 random(1);
  const auto next_size = [&](int max_size) { return 1 + static_cast<int>(random() % max_size); };
  for (int trial = 0; trial < 200; ++trial) {
    GreyImage image = MakeBlankImage({next_size(150), next_size(150)});
    std::ranges::generate(image.pixels, [&] { return random(); });
    const Size size{next_size(image.width), next_size(image.height)};
    cv::Mat expected;
    cv::resize(View(image), expected, {size.width, size.height}, 0, 0, cv::INTER_AREA);
    ASSERT_LE(cv::norm(View(Resize(image, size)), expected, cv::NORM_INF), 1) << trial;
  }
}

TEST(Transform, ResizeAveragesAreas) {
  const GreyImage image{4, 2, {0, 10, 100, 100, 20, 30, 200, 200}};
  EXPECT_EQ(Resize(image, {2, 1}), (GreyImage{2, 1, {15, 150}}));
}

TEST(Transform, MirrorsCropsAndClips) {
  const GreyImage image{3, 2, {1, 2, 3, 4, 5, 6}};
  EXPECT_EQ(Mirror(image), (GreyImage{3, 2, {3, 2, 1, 6, 5, 4}}));
  EXPECT_EQ(CropImage(image, ClipBox({1, -5, 2'147'483'647, 6}, {3, 2})),
            (GreyImage{2, 1, {2, 3}}));
  EXPECT_EQ(ClipBox({3, 0, 1, 1}, {3, 2}), Box{});
  EXPECT_FLOAT_EQ(ComputeIou({0, 0, 2, 2}, {1, 0, 2, 2}), 1.0F / 3);
}

}  // namespace
}  // namespace facespace
