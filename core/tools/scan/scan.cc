#include "core/tools/scan/scan.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/image/mat.h"
#include "core/image/transform.h"
#include "core/tools/scan/correlator.h"
#include "core/tools/scan/shading.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr double kScaleStep = 1.1;
constexpr double kMaxLevelPixels = 16e6;
constexpr float kMaxHitOverlap = 0.2F;

// Returns the image pyramid's level sizes, largest first, for the window widths in `options`.
absl::StatusOr<std::vector<cv::Size>> ComputeLevelSizes(const GreyImage& scene, Size window,
                                                        const SceneOptions& options) {
  const double max_fitting_width =
      std::min<double>(scene.width, 1.0 * scene.height * window.width / window.height);
  const double max_width =
      std::min<double>(max_fitting_width, options.max_width_px.value_or(scene.width));
  const double default_min_width =
      std::max<double>(window.width, std::min(scene.width, scene.height) / 12.0);
  const double min_width =
      options.min_width_px ? *options.min_width_px : std::min(default_min_width, max_width);
  if (min_width > max_width) {
    return Error(v1::INVALID_REQUEST, "no window is between --min-width ", min_width, " and ",
                 std::floor(max_width), " pixels, the widest that is allowed and fits the scene");
  }
  if (std::pow(window.width / min_width, 2) * scene.width * scene.height > kMaxLevelPixels) {
    return Error(v1::LIMIT_EXCEEDED, "more than ", kMaxLevelPixels / 1e6, " million windows are ",
                 std::round(min_width), " pixels wide; raise --min-width");
  }
  const int steps = std::ceil(std::log(max_width / min_width) / std::log(kScaleStep));
  std::vector<cv::Size> sizes;
  for (int step = 0; step <= steps; ++step) {
    const double width =
        min_width * std::pow(max_width / min_width, 1.0 * step / std::max(steps, 1));
    const double scale = window.width / width;
    sizes.emplace_back(std::max(window.width, cvRound(scene.width * scale)),
                       std::max(window.height, cvRound(scene.height * scale)));
  }
  return sizes;
}

// Non-maximum suppression. Keeps at most `max_hits` hits.
void SuppressNonMaxima(std::vector<ScanHit>& hits, size_t max_hits) {
  std::ranges::stable_sort(hits, {}, &ScanHit::cost);
  std::vector<ScanHit> kept;
  for (size_t i = 0; i < hits.size() && kept.size() < max_hits; ++i) {
    const auto overlaps = [&](const ScanHit& better) {
      return ComputeIou(better.box, hits[i].box) > kMaxHitOverlap;
    };
    if (std::ranges::none_of(kept, overlaps)) kept.push_back(std::move(hits[i]));
  }
  hits = std::move(kept);
}

void AddMinima(const cv::Mat& costs, const FaceSpace& space, const GreyImage& scene,
               std::vector<ScanHit>& hits) {
  cv::Mat lowest;
  cv::erode(costs, lowest, cv::Mat::ones(5, 5, CV_8U));
  std::vector<cv::Point> corners;
  cv::findNonZero(costs <= lowest, corners);
  const double scale_x = scene.width / (costs.cols + space.size.width - 1.0);
  const double scale_y = scene.height / (costs.rows + space.size.height - 1.0);
  for (const cv::Point corner : corners) {
    if (!std::isfinite(costs.at<float>(corner))) continue;
    const Box box{static_cast<int>(corner.x * scale_x), static_cast<int>(corner.y * scale_y),
                  std::max(1, cvRound(space.size.width * scale_x)),
                  std::max(1, cvRound(space.size.height * scale_y))};
    hits.push_back(
        {ClipBox(box, {scene.width, scene.height}), costs.at<float>(corner), space.name});
  }
}

void AddToMap(const cv::Mat& costs, Size window, cv::Mat& map) {
  cv::Mat centred(costs.rows + window.height - 1, costs.cols + window.width - 1, CV_32F, kNoWindow);
  costs.copyTo(centred({{window.width / 2, window.height / 2}, costs.size()}));
  cv::resize(centred, centred, map.size(), 0, 0, cv::INTER_NEAREST);
  cv::min(map, centred, map);
}

}  // namespace

const std::vector<std::pair<std::string, ScanCost>>& ScanCostNames() {
  static const std::vector<std::pair<std::string, ScanCost>> kNames = {
      {"likelihood", ScanCost::kLikelihood},
      {"distance", ScanCost::kDistance},
      {"template", ScanCost::kTemplate}};
  return kNames;
}

absl::StatusOr<ScanResult> Scan(const GreyImage& scene, std::span<const FaceSpace> spaces,
                                const SceneOptions& options, const Progress& progress) {
  std::vector<FaceSpace> scanned;
  std::vector<Correlator> correlators;
  for (const FaceSpace& space : spaces) {
    scanned.push_back(options.as_trained ? space : RemoveShading(space));
    if (scanned.back().normalization == Normalization::kEqualize ||
        scanned.back().normalization == Normalization::kLighting) {
      return Error(v1::MODEL_UNSUITABLE, "--as-trained needs a model that was trained with ",
                   "--normalize none, zscore or unit");
    }
    correlators.emplace_back(scanned.back(), options.cost);
  }
  FS_ASSIGN_OR_RETURN(const std::vector<cv::Size> sizes,
                      ComputeLevelSizes(scene, scanned[0].size, options));

  ScanResult result{{}, {sizes[0].width, sizes[0].height}, std::vector(sizes[0].area(), kNoWindow)};
  cv::Mat map(sizes[0], CV_32F, result.map.data());
  // Coarser levels are resampled from the finest, because downscaling a large scene is slow.
  const GreyImage finest = Resize(scene, result.map_size);
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (progress) progress("scanning", i, sizes.size());
    cv::Mat level;
    View(Resize(finest, {sizes[i].width, sizes[i].height})).convertTo(level, CV_32F);
    if (!options.as_trained) level = RemoveShading(level);
    for (size_t j = 0; j < scanned.size(); ++j) {
      if (scanned[j].size.width > level.cols || scanned[j].size.height > level.rows) continue;
      const cv::Mat costs = correlators[j].ComputeCosts(level);
      AddMinima(costs, scanned[j], scene, result.hits);
      AddToMap(costs, scanned[j].size, map);
    }
  }
  SuppressNonMaxima(result.hits, options.max_hits);
  return result;
}

GreyImage RenderCostMap(const ScanResult& result, Size size) {
  GreyImage image = MakeBlankImage(result.map_size);
  std::vector<float> costs = result.map;
  std::erase_if(costs, [](float cost) { return !std::isfinite(cost); });
  if (costs.empty()) return Resize(image, size);
  // Maps the 90th percentile to black, so that outliers do not compress the range.
  const auto black_point = costs.begin() + costs.size() * 9 / 10;
  std::ranges::nth_element(costs, black_point);
  const float range = std::max(*black_point - std::ranges::min(costs), 1e-6F);
  std::ranges::transform(result.map, image.pixels.begin(), [&](float cost) {
    return cost < *black_point ? 255 * std::pow((*black_point - cost) / range, 2) : 0;
  });
  return Resize(image, size);
}

GreyImage DrawHits(GreyImage scene, std::span<const ScanHit> hits) {
  const int line_px = 1 + std::min(scene.width, scene.height) / 500;
  for (const ScanHit& hit : hits) {
    const cv::Rect frame(hit.box.x, hit.box.y, hit.box.width, hit.box.height);
    cv::rectangle(View(scene), frame, 0, 3 * line_px);
    cv::rectangle(View(scene), frame, 255, line_px);
  }
  return scene;
}

}  // namespace facespace
