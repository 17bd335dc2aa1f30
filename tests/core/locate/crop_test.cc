#include "core/locate/crop.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "core/image/transform.h"
#include "core/locate/face_frame.h"
#include "core/train/synthetic/rng.h"
#include "tests/core/locate/scenes.h"

namespace facespace {
namespace {

TEST(Crop, KeepsTheColourAtEachPointAndTheLumaOfAGreyPhoto) {
  GreyImage grey = RenderStudioFace(1, {600, 720}).image;
  for (uint8_t& level : grey.pixels) level = 50 + level * 3 / 5;  // Keeps the tint in the gamut.
  const std::string file = EncodeTintedPng(grey);
  const FoundFace face = FindPhotoFaces({file}).at(0);
  const Crop grey_crop = FindPhotoFaces({grey}).at(0).crop;
  EXPECT_EQ(face.crop.image, grey_crop.image);
  const std::vector<uint8_t> rgb = GetRgbPixels(face.crop);
  const std::vector<uint8_t> photo_rgb = GetRgbPixels(ValueOrThrow(ParseCrop(file)));
  const auto get_red_minus_blue = [](const std::vector<uint8_t>& pixels, int width, Point point) {
    const size_t index = 3 * (std::lround(point.y) * width + std::lround(point.x));
    return pixels[index] - pixels[index + 2];
  };
  for (size_t i = 0; i < face.landmarks->size(); ++i) {
    EXPECT_NEAR(get_red_minus_blue(rgb, kCropSize.width, (*face.crop.landmarks)[i]),
                get_red_minus_blue(photo_rgb, grey.width, (*face.landmarks)[i]), 4);
  }
  EXPECT_EQ(GetRgbPixels(grey_crop)[3 * 500 + 2], grey_crop.image.pixels[500]);
}

TEST(Crop, StoresAGreyPhotoInAColourFormatAsGrey) {
  const GreyImage grey = RenderStudioFace(2).image;
  const GreyImage neutral = MakeBlankImage({grey.width, grey.height}, kNeutralChroma);
  EXPECT_EQ(FindPhotoFaces({EncodeColourPng(grey, {neutral, neutral})}).at(0).crop,
            FindPhotoFaces({grey}).at(0).crop);
}

TEST(Crop, RoundTripsAnyColoursAndRecordsThePixelsOutsideThePhoto) {
  Rng rng{4};
  constexpr Size kSize{90, 70};
  const auto make_noise = [&] {
    GreyImage noise = MakeBlankImage(kSize);
    for (uint8_t& level : noise.pixels) level = rng.NextUniform(0, 255);
    return noise;
  };
  for (int trial = 0; trial < 40; ++trial) {
    const SimilarityTransform frame{std::polar(rng.NextUniform(10, 60), rng.NextUniform(-3, 3)),
                                    {rng.NextUniform(20, 70), rng.NextUniform(20, 50)}};
    const Crop crop = CropPhoto(make_noise(), frame(kMeanLandmarks), {make_noise(), make_noise()});
    const std::string file = SerializeCrop(crop);
    ASSERT_TRUE(ValueOrThrow(ParseCrop(file)) == crop) << trial;
    ASSERT_TRUE(FindPhotoFaces({file}).at(0).crop == crop) << trial;

    const SimilarityTransform to_photo =
        SimilarityTransform::FromPointPairs(kCropEyes, GetEyeCentres(frame(kMeanLandmarks)));
    const GreyImage mask = ComputeOutsideMask(crop);
    for (int y = 0; y < mask.height; ++y) {
      for (int x = 0; x < mask.width; ++x) {
        const Point point = to_photo(Point{1.0F * x, 1.0F * y});
        const float excess_px =
            std::max(std::abs(point.x - 44.5F) - 45, std::abs(point.y - 34.5F) - 35);
        if (std::abs(excess_px) < 0.01F) continue;
        ASSERT_EQ(mask.pixels[y * mask.width + x], excess_px > 0 ? 255 : 0) << trial;
      }
    }
  }
}

TEST(Crop, KeepsTheColourOfAnAlignedInput) {
  for (const Size size : {Size{92, 112}, {700, 531}}) {
    const std::string file = EncodeTintedPng(RenderPattern(2, size));
    for (const std::optional<Box> box : {std::optional<Box>(), {{11, 7, 80, 99}}}) {
      const Crop crop = ValueOrThrow(FindFaces(InputKind::kAligned, {file, box})).faces.at(0).crop;
      EXPECT_EQ(CountCropBytes(crop), 3 * crop.image.pixels.size());
      EXPECT_TRUE(ValueOrThrow(ParseCrop(SerializeCrop(crop))) == crop);
    }
  }
}

}  // namespace
}  // namespace facespace
