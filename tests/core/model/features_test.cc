#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/features/cells.h"
#include "core/features/histograms.h"
#include "core/image/transform.h"
#include "core/model/model_file.h"
#include "core/train/methods/descriptions.h"
#include "core/train/synthetic/render.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using testing::FloatNear;
using testing::Pointwise;

std::vector<float> ComputeFeatures(const Description& description, const Crop& crop) {
  ValueOrThrow(CheckDescription(description));
  std::vector<float> values(CountFeatures(description));
  Describe(description, crop, values);
  return values;
}

double ComputeDistance(const std::vector<float>& a, const std::vector<float>& b) {
  double sum = 0;
  for (size_t i = 0; i < a.size(); ++i) sum += (a[i] - b[i]) * (a[i] - b[i]);
  return std::sqrt(sum);
}

TEST(Pixels, AreNormalisedAsNamed) {
  const Crop crop{{2, 2, {10, 10, 30, 70}}, {}};
  const auto compute_with = [&](Normalization normalization) {
    return ComputeFeatures(MakePixelDescription(MakeRegion({}, {2, 2}), normalization), crop);
  };
  EXPECT_THAT(compute_with(Normalization::kNone), testing::ElementsAre(10, 10, 30, 70));
  EXPECT_THAT(compute_with(Normalization::kZscore),
              Pointwise(FloatNear(1e-3), {-0.8165, -0.8165, 0.0, 1.633}));
  EXPECT_THAT(compute_with(Normalization::kUnit),
              Pointwise(FloatNear(1e-3), {0.1291, 0.1291, 0.3873, 0.9037}));
  EXPECT_THAT(compute_with(Normalization::kEqualize),
              Pointwise(FloatNear(1e-3), {63.75, 63.75, 159.375, 223.125}));
}

TEST(Pixels, IgnoreMaskedPixels) {
  Crop crop{RenderPattern(0, {20, 24}), {}};
  for (const Normalization normalization :
       {Normalization::kZscore, Normalization::kUnit, Normalization::kEqualize}) {
    const Description masked = MakePixelDescription(MakeRegion({}, {20, 24}), normalization, true);
    const std::vector<float> before = ComputeFeatures(masked, crop);
    crop.image.pixels[0] += 100;
    EXPECT_EQ(ComputeFeatures(masked, crop), before);
    EXPECT_EQ(before[0], 0);
  }
}

TEST(Cells, BinGradientsByDirection) {
  constexpr int kSteps[kBinsPerGroup][2] = {{1, 0},  {1, 1},   {0, 1},  {-1, 1},
                                            {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
  for (int bin = 0; bin < kBinsPerGroup; ++bin) {
    GreyImage ramp = MakeBlankImage({24, 24});
    for (int i = 0; i < 24 * 24; ++i) {
      ramp.pixels[i] = 128 + 4 * (kSteps[bin][0] * (i % 24 - 12) + kSteps[bin][1] * (i / 24 - 12));
    }
    const Cell cell = CellMap(ramp, 4, 4).Interpolate({12, 12});
    EXPECT_GT(cell[bin], 0.95 * std::reduce(cell.begin(), cell.begin() + kBinsPerGroup)) << bin;
  }
}

TEST(Cells, CommuteWithMirroring) {
  for (int seed = 0; seed < 8; ++seed) {
    const GreyImage image = RenderPattern(seed, {32, 24});
    const Point point{3.3F * seed, 2.5F * seed};
    EXPECT_THAT(CellMap(Mirror(image), 4, 4).Downsample().Interpolate({31 - point.x, point.y}),
                Pointwise(FloatNear(1e-3),
                          MirrorCell(CellMap(image, 4, 4).Downsample().Interpolate(point))));
  }
}

TEST(Histograms, AreMirrorInvariantForPhotos) {
  const Crop crop = MakeTestPattern();
  const std::vector<float> original = ComputeFeatures(MakePhotoHistograms(), crop);
  const auto distance_from = [&](const GreyImage& image) {
    return ComputeDistance(ComputeFeatures(MakePhotoHistograms(), {image, crop.landmarks}),
                           original);
  };
  EXPECT_LT(distance_from(Mirror(crop.image)), 0.1 * distance_from(RenderPattern(0, kCropSize)));
}

TEST(Histograms, ChangeLessWithExposureThanWithThePerson) {
  const Size size{60, 72};
  const Description description = MakeAlignedHistograms(MakeRegion({}, size));
  const GreyImage face = RenderFace(1, {.size = size}).image;
  GreyImage dim = face;
  for (uint8_t& pixel : dim.pixels) pixel /= 2;
  const std::vector<float> original = ComputeFeatures(description, {face, {}});
  EXPECT_LT(ComputeDistance(ComputeFeatures(description, {dim, {}}), original),
            ComputeDistance(ComputeFeatures(description, {RenderFace(2, {.size = size}).image, {}}),
                            original) /
                2);
}

TEST(Histograms, AreFiniteForDegenerateCrops) {
  for (const Crop& crop :
       {Crop{MakeBlankImage({1, 1}), {}}, {MakeBlankImage(kCropSize, 255), Landmarks{}}}) {
    for (const Description& description :
         {MakePhotoHistograms(), MakeLooseHistograms(MakeRegion({}, {1, 3}))}) {
      EXPECT_TRUE(std::ranges::all_of(ComputeFeatures(description, crop),
                                      [](float value) { return std::isfinite(value); }));
    }
  }
}

TEST(Descriptor, GivesTheSameFeaturesInABatchAsForSingleCrops) {
  const Crop first = MakeTestPattern();
  const Crop second{RenderPattern(1, kCropSize), first.landmarks};
  const Region region = MakeRegion({}, {20, 24});
  for (const Description& description :
       {MakePixelDescription(region, Normalization::kNone),
        MakePixelDescription(region, Normalization::kLighting), MakePhotoHistograms()}) {
    const std::unique_ptr<const Descriptor> descriptor = MakeDescriptor(description);
    const std::vector<FeatureVector> batch = descriptor->Describe(std::array{&first, &second});
    ASSERT_EQ(batch.size(), 2);
    EXPECT_NE(batch[0], batch[1]);
    EXPECT_EQ(batch[0], descriptor->Describe(std::array{&first}).at(0));
    EXPECT_EQ(batch[1], descriptor->Describe(std::array{&second}).at(0));
    EXPECT_EQ(std::visit(std::ranges::ssize, batch[0]), descriptor->feature_count());
  }
}

TEST(Descriptor, RejectsAnUnknownKind) {
  Description description = MakePhotoHistograms();
  description.clear_kind();
  EXPECT_EQ(MakeDescriptor(description), nullptr);
  EXPECT_TRUE(FailsWith(CheckDescription(description), v1::MODEL_INVALID, "unknown kind"));
}

TEST(Histograms, RejectAnInvalidAnchor) {
  Description description = MakePhotoHistograms();
  description.mutable_histograms()->mutable_grids(0)->set_anchors(0, 7);
  EXPECT_TRUE(FailsWith(CheckDescription(description), v1::MODEL_INVALID));
}

}  // namespace
}  // namespace facespace
