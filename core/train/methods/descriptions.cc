#include "core/train/methods/descriptions.h"

#include <algorithm>

#include "core/features/histograms.h"
#include "core/locate/face_frame.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

Description MakeHistogramDescription(const Region& region, int cell_px, float black_level) {
  Description description;
  *description.mutable_region() = region;
  description.mutable_histograms()->set_cell_px(cell_px);
  description.mutable_histograms()->set_black_level(black_level);
  return description;
}

// Adds a grid of level-`level` cells over the whole region. `overlap` halves the stride.
void AddFullGrid(Description& description, int level, bool overlap = false) {
  const int step = (description.histograms().cell_px() << level) / (overlap ? 2 : 1);
  const Size size = GetRegionSize(description.region());
  AddGrid(*description.mutable_histograms(), {},
          {std::max(size.width / step, 1), std::max(size.height / step, 1)}, step, level);
}

// Returns the ratio of mean within-person to mean between-person squared distance for cells of
// `level`, or 0 if `set` lacks either kind of pair.
absl::StatusOr<double> ComputeWithinClassRatio(const TrainingSet& set, const Region& region,
                                               int level) {
  Description description = MakeHistogramDescription(region, 4, 4);
  description.mutable_histograms()->set_curvature(1);
  AddFullGrid(description, level);
  Matrix rows(set.size(), CountFeatures(description));
  FS_RETURN_IF_ERROR(DescribeSet(set, description).read(0, 1, rows));
  const std::vector<int> people = GroupBy(set).of;
  double sums[2] = {};
  int counts[2] = {};
  for (size_t i = 0; i < people.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      sums[people[i] == people[j]] += (rows.row(i) - rows.row(j)).squaredNorm();
      ++counts[people[i] == people[j]];
    }
  }
  return sums[0] > 0 && counts[1] > 0 ? sums[1] / counts[1] / (sums[0] / counts[0]) : 0;
}

}  // namespace

Description MakePhotoHistograms() {
  Description description = MakeHistogramDescription(MakeRegion({}, {96, 120}), 4, 5);
  Histograms& histograms = *description.mutable_histograms();
  histograms.set_gradients(0.6F);
  histograms.set_curvature(1);
  histograms.set_mirrored(true);
  for (const Point point : SimilarityTransform::FromPointPairs(GetEyeCentres(kMeanLandmarks),
                                                               kCropEyes)(kMeanLandmarks)) {
    histograms.add_landmarks(point.x);
    histograms.add_landmarks(point.y);
  }
  AddGrid(histograms, {0, 1, 2, 3, 4, 5, 6}, {16, 20}, 4, 0);
  AddGrid(histograms, {}, {10, 14}, 8, 1);
  for (const uint32_t landmark : {0, 1, 4, 5}) {
    AddGrid(histograms, {landmark}, {7, 7}, 4, 0);
    AddGrid(histograms, {landmark}, {4, 4}, 8, 1);
  }
  return description;
}

Description MakeAlignedHistograms(const Region& region) {
  Description description = MakeHistogramDescription(region, 4, 4);
  description.mutable_histograms()->set_gradients(0.5F);
  description.mutable_histograms()->set_curvature(1);
  AddFullGrid(description, 0);
  AddFullGrid(description, 1);
  return description;
}

Description MakeLooseHistograms(const Region& region) {
  Description description = MakeAlignedHistograms(region);
  description.mutable_histograms()->clear_grids();
  AddFullGrid(description, 1, true);
  AddFullGrid(description, 2, true);
  return description;
}

absl::StatusOr<bool> IsLooselyAligned(const TrainingSet& set, const Region& region) {
  const TrainingSet subset = SamplePeople(set, 200, 5);
  FS_ASSIGN_OR_RETURN(const double fine, ComputeWithinClassRatio(subset, region, 0));
  FS_ASSIGN_OR_RETURN(const double coarse, ComputeWithinClassRatio(subset, region, 2));
  return coarse < fine - 0.1;
}

Description MakeLightingHistograms(const Region& region) {
  Description description = MakeHistogramDescription(region, 2, 4);
  description.mutable_histograms()->set_curvature(1);
  AddFullGrid(description, 0);
  return description;
}

Description MakeFaceTestHistograms(const Region& region) {
  Description description = MakeHistogramDescription(region, 4, 1);
  description.mutable_histograms()->set_edges(1);
  description.mutable_histograms()->set_curvature(1);
  AddFullGrid(description, 0);
  return description;
}

}  // namespace facespace
