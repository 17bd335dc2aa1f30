#include "core/tools/scan/scan.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/base/file.h"
#include "core/features/pixels.h"
#include "core/image/transform.h"
#include "core/model/model.h"
#include "core/train/methods/train.h"
#include "core/train/synthetic/render.h"
#include "proto/limits.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr Size kFaceSize{60, 72};

std::vector<FaceSpace> TrainFaceSpaces(const std::vector<GreyImage>& images, TrainOptions options) {
  std::vector<Example> examples;
  std::vector<Crop> crops;
  for (const GreyImage& image : images) {
    examples.push_back({Cat(examples.size() % 10)});
    crops.push_back(CropAligned(image));
  }
  options.calibrate = false;
  if (options.method == Method::kDefault) options.method = Method::kEigenfaces;
  return ValueOrThrow(Model::Parse(ValueOrThrow(Train({examples, crops}, options)).bytes))
      ->face_spaces();
}

RenderedFace RenderTestFace(int person) {
  return RenderFace(person, MakeRenderParams(person, 1, kFaceSize));
}

std::vector<GreyImage> RenderTrainingFaces() {
  std::vector<GreyImage> images(60);
  for (int person = 0; person < 60; ++person) images[person] = RenderTestFace(person).image;
  return images;
}

void Paste(const GreyImage& image, const Box& box, GreyImage& scene) {
  const GreyImage resized = Resize(image, {box.width, box.height});
  for (int y = 0; y < box.height; ++y) {
    std::copy_n(&resized.pixels[y * box.width], box.width,
                &scene.pixels[(box.y + y) * scene.width + box.x]);
  }
}

double ComputeReferenceCost(const GreyImage& window, const FaceSpace& space, ScanCost cost) {
  std::vector<float> values(window.pixels.size());
  NormalizePixels(window, space.normalization, space.mask, values);
  double distance_from_space = 0;
  int pixel_count = 0;
  for (int i = 0; i < std::ssize(values); ++i) {
    values[i] -= space.mean[i];
    distance_from_space += values[i] * values[i];
    pixel_count += !space.mask || IsInEllipse(space.size, i % window.width, i / window.width);
  }
  if (cost == ScanCost::kTemplate) return distance_from_space;
  const auto log_scale = [](double variance) { return std::log(2 * std::numbers::pi * variance); };
  double distance_in_space = 0;
  for (int k = 0; k < space.components(); ++k) {
    double weight = 0;
    for (size_t i = 0; i < values.size(); ++i) weight += values[i] * space.eigenface(k)[i];
    distance_from_space -= weight * weight;
    distance_in_space += weight * weight / space.eigenvalues[k] + log_scale(space.eigenvalues[k]);
  }
  if (cost == ScanCost::kDistance) return distance_from_space;
  const double residual = space.residual_variance;
  return (distance_in_space + distance_from_space / residual +
          (pixel_count - space.components()) * log_scale(residual)) /
         2;
}

TEST(Scan, FftCostsEqualDirectComputation) {
  const GreyImage scene = RenderPattern(4, {250, 150});  // Several tiles each way.
  const Size size{21, 26};
  for (const Normalization normalize :
       {Normalization::kNone, Normalization::kZscore, Normalization::kUnit}) {
    for (const bool mask : {false, true}) {
      const auto spaces =
          TrainFaceSpaces(RenderTrainingFaces(),
                          {.size = size, .components = 6, .normalize = normalize, .mask = mask});
      for (const auto& [name, cost] : ScanCostNames()) {
        const ScanResult result =
            ValueOrThrow(Scan(scene, spaces, {cost, true, size.width, size.width}));
        for (const int x : {0, 50, 107, 108, 229}) {
          for (const int y : {0, 102, 103, 124}) {
            const double expected = ComputeReferenceCost(
                CropImage(scene, {x, y, size.width, size.height}), spaces[0], cost);
            ASSERT_NEAR(result.map[(y + 13) * scene.width + x + 10], expected,
                        2e-3 * std::abs(expected))
                << name << " at " << x << "," << y << ", mask " << mask;
          }
        }
      }
    }
  }
}

TEST(Scan, FindsNewPeopleAtAnyScaleUnderAnyNormalisation) {
  GreyImage scene = RenderPattern(3, {300, 200});
  const Box small{20, 30, 40, 48};
  const Box large{150, 60, 100, 120};
  Paste(RenderTestFace(100).image, small, scene);
  Paste(RenderTestFace(101).image, large, scene);
  for (const auto& [name, normalize] : NormalizationNames()) {
    const ScanResult result = ValueOrThrow(Scan(
        scene, TrainFaceSpaces(RenderTrainingFaces(), {.normalize = normalize}), {.max_hits = 2}));
    ASSERT_EQ(result.hits.size(), 2);
    for (const Box& box : {small, large}) {
      EXPECT_GT(std::max(ComputeIou(result.hits[0].box, box), ComputeIou(result.hits[1].box, box)),
                0.6)
          << name;
    }
    const GreyImage map = RenderCostMap(result, {scene.width, scene.height});
    const Box best = result.hits[0].box;
    EXPECT_GT(map.pixels[(best.y + best.height / 2) * map.width + best.x + best.width / 2], 128)
        << name;
  }
}

// Counts the windows of `scenes` whose cost is at most the 90th percentile of `targets`.
int CountFalsePositives(std::span<const FaceSpace> spaces, SceneOptions options,
                        std::span<const GreyImage> targets, std::span<const GreyImage> scenes) {
  options.min_width_px = options.max_width_px = spaces[0].size.width;
  std::vector<float> costs;
  for (const GreyImage& target : targets)
    costs.push_back(ValueOrThrow(Scan(target, spaces, options)).hits.at(0).cost);
  std::ranges::sort(costs);
  int false_positives = 0;
  for (const GreyImage& scene : scenes) {
    false_positives +=
        std::ranges::count_if(ValueOrThrow(Scan(scene, spaces, options)).map,
                              [&](float cost) { return cost <= costs[costs.size() * 9 / 10]; });
  }
  return false_positives;
}

TEST(Scan, LikelihoodHasFewerFalsePositivesThanTemplateForEyes) {
  std::vector<GreyImage> eyes, scenes;
  for (int person = 0; person < 200; ++person) {
    const RenderedFace face = RenderTestFace(person);
    const Point eye = GetEyeCentres(face.landmarks)[0];
    eyes.push_back(
        CropImage(face.image, {static_cast<int>(eye.x) - 7, static_cast<int>(eye.y) - 6, 15, 12}));
    const int below = static_cast<int>(eye.y);
    if (person >= 160)
      scenes.push_back(
          CropImage(face.image, {0, below, kFaceSize.width, kFaceSize.height - below}));
  }
  for (int pattern = 0; pattern < 8; ++pattern)
    scenes.push_back(RenderPattern(pattern, {100, 100}));
  const auto spaces = TrainFaceSpaces({eyes.begin(), eyes.begin() + 100},
                                      {.components = 10, .normalize = Normalization::kZscore});
  const auto false_positives = [&](ScanCost cost) {
    return CountFalsePositives(spaces, {cost, true}, std::span(eyes).subspan(100), scenes);
  };
  EXPECT_LT(2 * false_positives(ScanCost::kLikelihood), false_positives(ScanCost::kTemplate));
}

TEST(Scan, LikelihoodHasFewerFalsePositivesThanTemplateForRealFaces) {
  REQUIRE_DATA("orl");
  REQUIRE_DATA("nonface");
  const auto read = [](const std::filesystem::path& path) {
    return ValueOrThrow(DecodeImage(ValueOrThrow(ReadFile(path, kMaxImageBytes))));
  };
  std::vector<GreyImage> faces, scenes;
  for (const LabelledImage& image : ValueOrThrow(ReadDataset(GetDataPath("orl"))).images)
    faces.push_back(Resize(read(image.path), {28, 34}));
  for (const auto& entry : std::filesystem::directory_iterator(GetDataPath("nonface")))
    scenes.push_back(Resize(read(entry.path()), {128, 128}));
  const auto spaces = TrainFaceSpaces({faces.begin(), faces.begin() + 200}, {});
  const auto false_positives = [&](ScanCost cost) {
    return CountFalsePositives(spaces, {cost}, std::span(faces).subspan(200), scenes);
  };
  const int likelihood = false_positives(ScanCost::kLikelihood);
  const int matching = false_positives(ScanCost::kTemplate);
  std::cout << "false alarms: likelihood " << likelihood << ", template " << matching << "\n";
  EXPECT_LT(2 * likelihood, matching);
}

TEST(Scan, BlankScenesHaveNoHitsAndInvalidOptionsAreRejected) {
  const auto spaces =
      TrainFaceSpaces(RenderTrainingFaces(), {.normalize = Normalization::kEqualize});
  const ScanResult blank = ValueOrThrow(Scan(MakeBlankImage({90, 90}, 200), spaces, {}));
  EXPECT_TRUE(blank.hits.empty());
  EXPECT_EQ(RenderCostMap(blank, {9, 9}), MakeBlankImage({9, 9}));
  const GreyImage scene = RenderPattern(0, {400, 300});
  EXPECT_TRUE(FailsWith(Scan(scene, spaces, {.min_width_px = 260}), v1::INVALID_REQUEST,
                        "--min-width 260"));
  EXPECT_TRUE(
      FailsWith(Scan(scene, spaces, {.min_width_px = 1}), v1::LIMIT_EXCEEDED, "--min-width"));
  EXPECT_TRUE(
      FailsWith(Scan(scene, spaces, {.as_trained = true}), v1::MODEL_UNSUITABLE, "--normalize"));
}

}  // namespace
}  // namespace facespace
