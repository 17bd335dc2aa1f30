#include "core/gallery/neighbor.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <vector>

#include "core/gallery/similarity.h"

namespace facespace {
namespace {

// The weight of the subject's mean face in the similarity. The nearest face has the rest.
constexpr double kMeanFaceWeight = 0.7;

// Lets a near copy of one face match a subject whose other faces differ from it.
constexpr double kMinPoolingGain = -0.25;

// A defect inflates the similarity only if both faces have it, so the enrolled face's penalty
// counts up to a multiple of the probe's. The probe's counts in full, since weights stored by
// format 1 encode none.
double CombinePenalties(const Calibration& calibration, const FaceView& probe,
                        const FaceView& enrolled) {
  constexpr float kMaxPenaltyRatio = 4;
  if (!calibration.parameters().has_quality()) return 0;
  const auto decode = [&](const FaceView& face) {
    return calibration.DecodeQualityPenalty(std::sqrt(Dot(face.weights, face.weights)));
  };
  const float penalty = decode(probe);
  if (calibration.parameters().quality().needs_shared_defect()) {
    return std::min(penalty, decode(enrolled));
  }
  return std::clamp(decode(enrolled), penalty, kMaxPenaltyRatio * penalty);
}

}  // namespace

FaceView ViewProbe(const Calibration& calibration, std::span<const float> weights) {
  return {weights, calibration.ComputeCohortBias(weights)};
}

FaceView ViewEnrolledFace(const Calibration& calibration, const Index& index, const FaceRow& face) {
  const RowStore::Row row = index.GetRow(face);
  if (!calibration.has_cohort()) return {row.weights};
  // Threads that race here store the same value.
  float bias = row.cached_value.load(std::memory_order_relaxed);
  if (std::isnan(bias)) {
    bias = calibration.ComputeCohortBias(row.weights);
    row.cached_value.store(bias, std::memory_order_relaxed);
  }
  return {row.weights, bias};
}

float MeasurePair(const Matching& matching, std::span<const float> face,
                  std::span<const float> probe) {
  return matching.reduction == Reduction::kSubspace
             ? SpanBasis({&face, 1}).DistanceTo(matching.metric, probe)
             : Distance(matching.metric, face, probe);
}

Neighbor MeasureNeighbor(const Calibration& calibration, const FaceView& probe,
                         std::span<const FaceView> faces, float distance) {
  Neighbor neighbor{.distance = distance, .face_count = faces.size()};
  if (!PoolsFaces(calibration.matching())) return neighbor;
  const auto face_count = static_cast<double>(faces.size());
  for (const FaceView& face : faces) {
    neighbor.cohort_bias += (probe.cohort_bias + face.cohort_bias) / (2 * face_count);
  }
  neighbor.quality_penalty = CombinePenalties(calibration, probe, faces[0]);
  if (faces.size() == 1) return neighbor;

  std::vector<float> sum(probe.weights.size());
  for (const FaceView& face : faces) {
    const auto scale = static_cast<float>(GetNormalizationScale(Metric::kCosine, face.weights));
    for (size_t i = 0; i < sum.size(); ++i) sum[i] += scale * face.weights[i];
  }
  const double pooled =
      ComputeSimilarity(Metric::kCosine, Distance(Metric::kCosine, probe.weights, sum));
  neighbor.pooling_gain = std::max(
      kMeanFaceWeight * (pooled - ComputeSimilarity(Metric::kCosine, distance)), kMinPoolingGain);
  // Averaging n unit vectors amplifies the component that they share by n / |sum|.
  const double amplification =
      std::lerp(1, face_count / std::max(std::sqrt(Dot(sum, sum)), 1.0), kMeanFaceWeight);
  neighbor.cohort_bias *= amplification;
  neighbor.quality_penalty *= amplification;
  return neighbor;
}

Neighbor MeasureNeighbor(const Calibration& calibration, const FaceView& probe, const Index& index,
                         const Hit& hit) {
  const std::span<const FaceRow> rows = index.GetFaces(hit.subject);
  if (!PoolsFaces(calibration.matching())) return {hit.distance, rows.size()};
  std::array<FaceView, kMaxPooledFaces> faces;
  size_t count = 0;
  faces[count++] = ViewEnrolledFace(calibration, index,
                                    *std::ranges::lower_bound(rows, hit.face, {}, &FaceRow::face));
  for (const FaceRow& row : rows | std::views::reverse) {
    if (count == faces.size()) break;
    if (row.face != hit.face) faces[count++] = ViewEnrolledFace(calibration, index, row);
  }
  Neighbor neighbor =
      MeasureNeighbor(calibration, probe, std::span(faces).first(count), hit.distance);
  neighbor.face_count = rows.size();
  return neighbor;
}

}  // namespace facespace
