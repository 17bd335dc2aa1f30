#include <algorithm>
#include <cmath>

#include "core/image/transform.h"
#include "core/tools/experiments/experiments.h"
#include "core/tools/experiments/synthetic_dataset.h"
#include "core/tools/scan/scan.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// The region of a rendered image that the head always covers, after masking.
constexpr Box kInnerFace{12, 8, 24, 32};
constexpr int kPatternSidePx = 256;

std::vector<SyntheticSample> RenderInnerFaces(int seed) {
  std::vector<SyntheticSample> samples = RenderGallery(seed);
  for (SyntheticSample& sample : samples)
    sample.crop.image = CropImage(sample.crop.image, kInnerFace);
  return samples;
}

// Returns a scene with one pattern of each kind.
GreyImage RenderPatternScene(int seed) {
  GreyImage scene{kPatternSidePx, 4 * kPatternSidePx, {}};
  for (int kind = 0; kind < 4; ++kind) {
    std::ranges::copy(RenderPattern(4 * seed + kind, {kPatternSidePx, kPatternSidePx}).pixels,
                      std::back_inserter(scene.pixels));
  }
  return scene;
}

// Returns the percentage of the scene's windows whose cost is below the 95th percentile of `faces`,
// and the localization error for a face rendered at the scene's center.
absl::StatusOr<std::vector<double>> EvaluateDetector(const Model& model, SceneOptions options,
                                                     std::span<const SyntheticSample> faces,
                                                     const GreyImage& scene, int person) {
  options.min_width_px = options.max_width_px = kInnerFace.width;
  const std::span space = std::span(model.face_spaces()).first(1);
  std::vector<float> costs;
  for (const SyntheticSample& face : faces) {
    FS_ASSIGN_OR_RETURN(const ScanResult result, Scan(face.crop.image, space, options));
    costs.push_back(std::ranges::min(result.map));
  }
  std::ranges::sort(costs);
  const float threshold = costs[costs.size() * 95 / 100];
  FS_ASSIGN_OR_RETURN(const ScanResult empty, Scan(scene, space, options));
  const double false_positives =
      std::ranges::count_if(empty.map, [&](float cost) { return cost < threshold; });
  const double windows =
      (scene.width - kInnerFace.width + 1.0) * (scene.height - kInnerFace.height + 1);

  const RenderParams shot{.light_azimuth_deg = 15,
                          .light_elevation_deg = 15,
                          .scale = 48 / std::min<float>(scene.height, 1.2F * scene.width),
                          .bare = true};
  FS_ASSIGN_OR_RETURN(const ScanResult with_face,
                      Scan(RenderFaceOn(scene, person, shot).image, space, options));
  const Box best = with_face.hits.empty() ? Box{} : with_face.hits[0].box;
  return std::vector{100 * false_positives / windows,
                     std::hypot(best.x + (best.width - scene.width) / 2.0,
                                best.y + (best.height - scene.height) / 2.0)};
}

}  // namespace

ExperimentResult MeasureFalsePositives(const ExperimentOptions& options) {
  ExperimentTable table{
      "Windows of a scene (%) that pass for a face when 95% of new faces do, and how far\n"
      "   (pixels) the best window is from a face put into it; 10 eigenfaces",
      {"false alarms", "miss"},
      3};
  const GreyImage scene = options.scene ? *options.scene : RenderPatternScene(options.seed);
  if (std::min(scene.width, scene.height) < 48) {
    return Error(v1::INVALID_REQUEST, "--scene must be at least 48x48 pixels");
  }
  const std::vector<SyntheticSample> training_faces = RenderInnerFaces(options.seed);
  const std::vector<SyntheticSample> faces = RenderInnerFaces(options.seed + 1);
  for (const auto& [windows, normalize, as_trained] :
       {std::tuple("raw", Normalization::kNone, true),
        std::tuple("normalised", Normalization::kZscore, true),
        std::tuple("without shading", Normalization::kZscore, false)}) {
    FS_ASSIGN_OR_RETURN(const auto model,
                        TrainOnSamples(training_faces, {.method = Method::kEigenfaces,
                                                        .components = 10,
                                                        .normalize = normalize,
                                                        .mask = true}));
    for (const auto& [name, cost] : ScanCostNames()) {
      FS_ASSIGN_OR_RETURN(const std::vector<double> values,
                          EvaluateDetector(*model, {.cost = cost, .as_trained = as_trained}, faces,
                                           scene, (options.seed + 1) * kSyntheticPeople));
      table.rows.push_back({Cat(name, ", ", windows), values});
    }
  }
  return table;
}

}  // namespace facespace
