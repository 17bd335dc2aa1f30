#include "core/train/methods/quality_model.h"

#include <algorithm>

#include "core/model/pipeline.h"
#include "core/subspace/matrix.h"
#include "core/train/methods/degradation.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr size_t kMaxFittedImages = 3000;

// A defect that two faces share adds the same vector to both, which raises their magnitudes and
// their cosine together. Penalties are in units of atanh(cosine).
constexpr double kMagnitudeQuantile = 0.85;
constexpr float kMagnitudeSlope = 2.5F;
constexpr float kMinSharpness = 0.18F;
constexpr float kSharpnessSlope = 10;
constexpr float kMaxPenalty = 1.5F;

// A network's impostor scores rise by at most a third as much, and from less blur on.
constexpr float kNetworkPenaltyScale = 0.3F;
constexpr float kNetworkMinSharpness = 0.2F;

struct Defect {
  Crop (*add)(Crop crop, int seed);
  double clean_quantile;  // The fraction of clean faces that get no penalty.
  float median_penalty;   // Of faces with the defect.
  bool is_occlusion;
};

constexpr Defect kDefects[] = {
    {AddMask, 0.97, 1.2F, true}, {AddSunglasses, 0.95, 1.4F, true}, {AddBlur, 0.9, 0.2F, false}};

float FindQuantile(Eigen::VectorXf values, double fraction) {
  const auto rank = static_cast<Eigen::Index>(fraction * (values.size() - 1));
  std::nth_element(values.begin(), values.begin() + rank, values.end());
  return values[rank];
}

// Returns one row of unnormalised weights per image, or of screen features if `screen_size` is
// positive. `defect` is added unless it is null.
absl::StatusOr<Matrix> ProjectWithDefect(const Pipeline& pipeline, const TrainingSet& set,
                                         const Defect* defect, int screen_size) {
  Matrix points(set.size(), screen_size > 0 ? screen_size : pipeline.matching().dimensions);
  FS_RETURN_IF_ERROR(ForEachCrop(set, 0, 1, set.size(), [&](size_t i, const Crop& crop) {
    const Crop face = defect != nullptr ? defect->add(crop, static_cast<int>(i)) : crop;
    std::ranges::copy(
        screen_size > 0 ? pipeline.DescribeScreen(face) : pipeline.Project(face).weights,
        points.row(i).data());
  }));
  return points;
}

Matrix ComputeCovariance(const Matrix& points) {
  const Matrix centered = points.rowwise() - points.colwise().mean();
  return centered.transpose() * centered / points.rows();
}

// Fits Fisher's discriminant between unit vectors. The clean covariance has most of the weight, so
// that the direction also responds to styles of the defect that were not synthesised.
v1::QualityModel::Detector FitDetector(const Matrix& clean, const Matrix& degraded,
                                       const Defect& defect) {
  constexpr float kDegradedCovarianceWeight = 0.3F;
  constexpr float kRidge = 0.25F;
  constexpr double kOcclusionQuantile = 0.99;
  Matrix covariance =
      ComputeCovariance(clean) + kDegradedCovarianceWeight * ComputeCovariance(degraded);
  covariance.diagonal().array() += kRidge / clean.cols();
  const RowVector direction =
      SolvePositiveDefinite(covariance, degraded.colwise().mean() - clean.colwise().mean())
          .normalized();
  const Eigen::VectorXf clean_values = clean * direction.transpose();

  v1::QualityModel::Detector detector;
  detector.mutable_direction()->Add(direction.data(), direction.data() + direction.size());
  detector.set_limit(FindQuantile(clean_values, defect.clean_quantile));
  // The lower bound keeps the slope finite for a model that hardly responds to the defect.
  const float separation =
      std::max(FindQuantile(degraded * direction.transpose(), 0.5) - detector.limit(),
               (detector.limit() - clean_values.mean()) / 2 + 1e-3F);
  detector.set_slope(defect.median_penalty / separation);
  if (defect.is_occlusion) {
    detector.set_occlusion_limit(std::max(FindQuantile(clean_values, kOcclusionQuantile),
                                          detector.limit() + separation / 4));
  }
  return detector;
}

}  // namespace

absl::StatusOr<v1::QualityModel> FitQualityModel(Spec spec, const TrainingSet& set) {
  spec.mutable_channels(0)->set_unit_norm(false);
  const Pipeline pipeline(spec);
  const TrainingSet sample = SamplePeople(set, kMaxFittedImages, 1);
  FS_ASSIGN_OR_RETURN(Matrix clean, ProjectWithDefect(pipeline, sample, nullptr, 0));
  const Eigen::VectorXf magnitudes = clean.rowwise().norm();
  const bool has_network = HasNetwork(spec.channels(0));
  const int screen_size = has_network ? spec.face_test().screen().mean_size() : 0;
  if (screen_size > 0) {
    FS_ASSIGN_OR_RETURN(clean, ProjectWithDefect(pipeline, sample, nullptr, screen_size));
  }
  for (auto point : clean.rowwise()) point.normalize();

  v1::QualityModel quality;
  quality.set_typical_magnitude(FindQuantile(magnitudes, 0.5));
  quality.set_max_magnitude(FindQuantile(magnitudes, kMagnitudeQuantile));
  const float penalty_scale = has_network ? kNetworkPenaltyScale : 1;
  quality.set_magnitude_slope(has_network ? 0 : kMagnitudeSlope);
  quality.set_min_sharpness(has_network ? kNetworkMinSharpness : kMinSharpness);
  quality.set_sharpness_slope(penalty_scale * kSharpnessSlope);
  quality.set_max_penalty(penalty_scale * kMaxPenalty);
  quality.set_uses_screen(screen_size > 0);
  quality.set_needs_shared_defect(has_network);
  for (Defect defect : kDefects) {
    defect.median_penalty *= penalty_scale;
    FS_ASSIGN_OR_RETURN(Matrix degraded, ProjectWithDefect(pipeline, sample, &defect, screen_size));
    for (auto point : degraded.rowwise()) point.normalize();
    *quality.add_detectors() = FitDetector(clean, degraded, defect);
  }
  return quality;
}

}  // namespace facespace
