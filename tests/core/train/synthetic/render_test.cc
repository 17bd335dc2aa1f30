#include "core/train/synthetic/render.h"

#include <cmath>

#include "gtest/gtest.h"

namespace facespace {
namespace {

int PixelAt(const GreyImage& image, float x, float y) {
  return image.pixels.at(std::lround(y) * image.width + std::lround(x));
}

double SquaredDifference(const GreyImage& first, const GreyImage& second) {
  double sum = 0;
  for (size_t i = 0; i < first.pixels.size(); ++i) {
    sum += std::pow(first.pixels[i] - second.pixels[i], 2);
  }
  return sum;
}

TEST(Render, IsDeterministicAndVariesWithTake) {
  EXPECT_EQ(RenderFace(3, {.take = 1}).image, RenderFace(3, {.take = 1}).image);
  EXPECT_NE(RenderFace(3, {.take = 1}).image, RenderFace(3, {.take = 2}).image);
  EXPECT_EQ(RenderPattern(7, {30, 20}), RenderPattern(7, {30, 20}));
}

TEST(Render, FillsAnySize) {
  for (const Size size : {Size{1, 1}, Size{3, 200}, Size{200, 3}, Size{168, 192}}) {
    const size_t pixels = size.width * size.height;
    EXPECT_EQ(RenderFace(0, {.size = size, .yaw_deg = 80}).image.pixels.size(), pixels);
    for (int kind = 0; kind < 4; ++kind) EXPECT_EQ(RenderPattern(kind, size).pixels.size(), pixels);
  }
}

TEST(Render, ATakeIsNearestToTheSamePerson) {
  for (int person = 0; person < 20; ++person) {
    const GreyImage probe = RenderFace(person, {.take = 1}).image;
    const double genuine_distance = SquaredDifference(probe, RenderFace(person, {}).image);
    for (int other = 0; other < person; ++other) {
      EXPECT_LT(genuine_distance, SquaredDifference(probe, RenderFace(other, {}).image));
    }
  }
}

TEST(Render, TheLitSideIsBrighter) {
  const GreyImage side = RenderFace(0, {.light_azimuth_deg = 60, .bare = true}).image;
  EXPECT_GT(PixelAt(side, 32, 27), 2 * PixelAt(side, 15, 27));
  const GreyImage top = RenderFace(0, {.light_elevation_deg = 60, .bare = true}).image;
  EXPECT_GT(PixelAt(top, 23, 11), PixelAt(top, 23, 39));
}

TEST(Render, LandmarksFollowThePupilsThroughShiftScaleAndYaw) {
  for (const float yaw_deg : {-30.F, 0.F, 30.F}) {
    const RenderedFace face = RenderFace(
        5, {.size = {300, 300}, .shift_px = {20, -9}, .scale = 0.8F, .yaw_deg = yaw_deg});
    for (const int eye : {0, 2}) {
      const float x = (face.landmarks[eye].x + face.landmarks[eye + 1].x) / 2;
      const float y = face.landmarks[eye].y;
      EXPECT_LT(2 * PixelAt(face.image, x, y), PixelAt(face.image, x, y + 20)) << yaw_deg;
    }
  }
}

TEST(Render, OcclusionChangesOnlyItsBox) {
  const GreyImage unoccluded = RenderFace(1, {}).image;
  const GreyImage occluded = RenderFace(1, {.cover = Box{-5, 30, 100, 100}}).image;
  EXPECT_TRUE(
      std::equal(&unoccluded.pixels[0], &unoccluded.pixels[30 * 48], occluded.pixels.begin()));
  EXPECT_GT(SquaredDifference(unoccluded, occluded), 18 * 48 * 100);
}

}  // namespace
}  // namespace facespace
