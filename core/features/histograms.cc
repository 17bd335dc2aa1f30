#include "core/features/histograms.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/features/cells.h"
#include "core/image/mat.h"
#include "core/image/transform.h"
#include "core/locate/find_faces.h"
#include "proto/errors.h"

namespace facespace {
namespace {

using Grid = Histograms::Grid;

constexpr int kLandmarkCount = std::tuple_size_v<Landmarks>;
constexpr uint32_t kMirroredLandmark[kLandmarkCount] = {3, 2, 1, 0, 4, 6, 5};
constexpr int kEdgeBins = kBinsPerGroup / 2;

int CountBinsPerPosition(const Histograms& histograms) {
  return (histograms.gradients() > 0 ? kBinsPerGroup : 0) +
         (histograms.edges() > 0 ? kEdgeBins : 0) +
         (histograms.curvature() > 0 ? kBinsPerGroup : 0);
}

struct AlignedRegion {
  GreyImage image;
  Landmarks landmarks{};  // In `image`.
};

// The affine warp removes part of the foreshortening caused by yaw and pitch.
AlignedRegion AlignRegion(const Region& region, const Histograms& histograms, const Crop& crop) {
  const auto& targets = histograms.landmarks();
  if (targets.empty()) return {Sample(region, crop.image)};
  const double x_scale = region.width() / (region.right() - region.left()) / crop.image.width;
  const double y_scale = region.height() / (region.bottom() - region.top()) / crop.image.height;
  cv::Matx<double, kLandmarkCount, 3> from;
  cv::Matx<double, kLandmarkCount, 2> to;
  for (int i = 0; i < kLandmarkCount; ++i) {
    const Point target{targets[2 * i], targets[2 * i + 1]};
    const Point point = crop.landmarks ? (*crop.landmarks)[i] : target;
    from(i, 0) = point.x;
    from(i, 1) = point.y;
    from(i, 2) = 1;
    to(i, 0) = (target.x + 0.5 - region.left() * crop.image.width) * x_scale - 0.5;
    to(i, 1) = (target.y + 0.5 - region.top() * crop.image.height) * y_scale - 0.5;
  }
  // Least squares. For collinear landmarks the matrix is singular, and its inverse is zero.
  const cv::Matx32d fit = (from.t() * from).inv() * (from.t() * to);
  AlignedRegion aligned{MakeBlankImage(GetRegionSize(region))};
  cv::warpAffine(View(crop.image), View(aligned.image), fit.t(), View(aligned.image).size(),
                 cv::INTER_LINEAR, cv::BORDER_REPLICATE);
  to = from * fit;
  for (int i = 0; i < kLandmarkCount; ++i) {
    aligned.landmarks[i] = {static_cast<float>(to(i, 0)), static_cast<float>(to(i, 1))};
  }
  return aligned;
}

Crop CropMainFace(const Crop& crop) {
  return CropPhoto(crop.image, *EnsureLandmarks(crop).landmarks);
}

Point GetAnchor(const Grid& grid, const AlignedRegion& aligned, bool mirror) {
  if (grid.anchors().empty())
    return {(aligned.image.width - 1) / 2.0F, (aligned.image.height - 1) / 2.0F};
  Point mean;
  for (const uint32_t anchor : grid.anchors()) {
    const Point point = aligned.landmarks[mirror ? kMirroredLandmark[anchor] : anchor];
    mean = {mean.x + point.x / grid.anchors_size(), mean.y + point.y / grid.anchors_size()};
  }
  return mean;
}

// Adds the bins of one grid position to the features at `out`, and returns their end.
float* AddBins(const Histograms& histograms, const Cell& cell, float* __restrict out) {
  if (const float weight = histograms.gradients(); weight > 0) {
    for (int k = 0; k < kBinsPerGroup; ++k) *out++ += weight * std::sqrt(cell[k]);
  }
  if (const float weight = histograms.edges(); weight > 0) {
    for (int k = 0; k < kEdgeBins; ++k) *out++ += weight * std::sqrt(cell[k] + cell[k + kEdgeBins]);
  }
  if (const float weight = histograms.curvature(); weight > 0) {
    for (int k = 0; k < kBinsPerGroup; ++k) *out++ += weight * std::sqrt(cell[kBinsPerGroup + k]);
  }
  return out;
}

}  // namespace

absl::Status HistogramDescriptor::CheckSettings() const {
  const auto is_in_range = [](double value, double low, double high) {
    return value >= low && value <= high;
  };
  const auto is_valid_offset = [&](float px) {
    return is_in_range(px, -kMaxAlignedSidePx, kMaxAlignedSidePx);
  };
  const auto landmarks = static_cast<uint32_t>(settings_.landmarks_size() / 2);
  bool valid =
      is_in_range(settings_.cell_px(), 2, 16) && is_in_range(settings_.black_level(), 0.1, 255) &&
      is_in_range(settings_.gradients(), 0, 100) && is_in_range(settings_.edges(), 0, 100) &&
      is_in_range(settings_.curvature(), 0, 100) && is_in_range(settings_.grids_size(), 1, 32) &&
      (settings_.landmarks().empty() || landmarks == kLandmarkCount) &&
      std::ranges::all_of(settings_.landmarks(), is_valid_offset);
  for (const Grid& grid : settings_.grids()) {
    valid =
        valid && is_valid_offset(grid.left()) && is_valid_offset(grid.top()) &&
        is_valid_offset(grid.step()) && is_in_range(grid.columns(), 1, 256) &&
        is_in_range(grid.rows(), 1, 256) && grid.level() <= 4 &&
        grid.anchors_size() <= kLandmarkCount &&
        std::ranges::all_of(grid.anchors(), [&](uint32_t anchor) { return anchor < landmarks; });
  }
  if (valid && is_in_range(feature_count(), 1, 1 << 21)) return absl::OkStatus();
  return Error(v1::MODEL_INVALID, "a setting of the histograms is out of range");
}

int HistogramDescriptor::feature_count() const {
  int position_count = 0;
  for (const Grid& grid : settings_.grids()) position_count += grid.columns() * grid.rows();
  return position_count * CountBinsPerPosition(settings_);
}

std::vector<FeatureVector> HistogramDescriptor::Describe(std::span<const Crop* const> crops) const {
  std::vector<FeatureVector> features;
  features.reserve(crops.size());
  for (const Crop* crop : crops) features.emplace_back(DescribeCrop(*crop));
  return features;
}

std::vector<float> HistogramDescriptor::DescribeCrop(const Crop& crop) const {
  const AlignedRegion aligned = settings_.finds_face()
                                    ? AlignRegion(region_, settings_, CropMainFace(crop))
                                    : AlignRegion(region_, settings_, crop);
  std::vector<CellMap> levels;
  levels.emplace_back(aligned.image, settings_.cell_px(), settings_.black_level());
  std::vector<float> features(feature_count());
  for (const bool mirror : {false, true}) {
    if (mirror && !settings_.mirrored()) break;
    float* next = features.data();
    for (const Grid& grid : settings_.grids()) {
      while (levels.size() <= grid.level()) levels.push_back(levels.back().Downsample());
      const Point anchor = GetAnchor(grid, aligned, mirror);
      for (uint32_t row = 0; row < grid.rows(); ++row) {
        for (uint32_t column = 0; column < grid.columns(); ++column) {
          const float x = grid.left() + column * grid.step();
          const Cell cell = levels[grid.level()].Interpolate(
              {anchor.x + (mirror ? -x : x), anchor.y + grid.top() + row * grid.step()});
          next = AddBins(settings_, mirror ? MirrorCell(cell) : cell, next);
        }
      }
    }
  }
  return features;
}

void AddGrid(Histograms& histograms, std::initializer_list<uint32_t> anchors, Size cells,
             float step_px, int level) {
  const bool symmetric = std::ranges::all_of(anchors, [&](uint32_t anchor) {
    return std::ranges::contains(anchors, kMirroredLandmark[anchor]);
  });
  Grid& grid = *histograms.add_grids();
  grid.mutable_anchors()->Add(anchors.begin(), anchors.end());
  grid.set_left(-(cells.width - 1) * step_px / 2);
  grid.set_top(-(cells.height - 1) * step_px / 2);
  grid.set_step(step_px);
  grid.set_columns(histograms.mirrored() && symmetric ? (cells.width + 1) / 2 : cells.width);
  grid.set_rows(cells.height);
  grid.set_level(level);
}

}  // namespace facespace
