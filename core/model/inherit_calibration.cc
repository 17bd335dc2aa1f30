#include "core/model/inherit_calibration.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "core/stock/stock_model.h"
#include "core/subspace/matrix.h"

namespace facespace {
namespace {

// Quantising a matrix to bytes leaves a relative residual of a few percent.
constexpr float kMaxRelativeResidual = 0.1F;

// Data that is built into the library cannot be invalid.
void ParseEmbedded(std::string_view bytes, google::protobuf::Message& message) {
  if (!message.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) std::abort();
}

bool HasSameInput(const Spec::AffineMap& first, const Spec::AffineMap& second) {
  const auto serialize = [](v1::Description description) {
    if (description.has_histograms()) description.mutable_histograms()->clear_finds_face();
    return description.SerializeAsString();
  };
  return first.has_matrix() && first.matrix().rows() == second.matrix().rows() &&
         serialize(first.description()) == serialize(second.description());
}

Matrix ToMatrix(const Spec::AffineMap& map) {
  return Matrix::Map(UnpackMatrix(map.matrix()).data(), map.matrix().rows(), map.mean_size());
}

// A unit vector u becomes R (u - t), normalised. For a centroid c of unit vectors whose scatter is
// isotropic, the mean squared length before normalising is |R (c - t)|^2 + (1 - |c|^2) gain^2.
void TransformCohort(const Matrix& transform, const RowVector& offset, float gain,
                     v1::Cohort& cohort) {
  Eigen::Map<Matrix> centroids(cohort.mutable_centroids()->mutable_data(),
                               cohort.centroids_size() / offset.size(), offset.size());
  for (auto centroid : centroids.rowwise()) {
    const RowVector moved = (centroid - offset) * transform.transpose();
    const float scatter = std::max(1 - centroid.squaredNorm(), 0.0F);
    centroid = moved / std::sqrt(moved.squaredNorm() + scatter * gain * gain);
  }
}

// The inverse mapping is u = t + gain * inverse(R) u', so d . u = d . t + (gain * d inverse(R)) .
// u'.
void TransformQualityModel(const Matrix& transform, const RowVector& offset, float gain,
                           v1::QualityModel& quality) {
  quality.set_typical_magnitude(quality.typical_magnitude() * gain);
  quality.set_max_magnitude(quality.max_magnitude() * gain);
  if (quality.uses_screen()) return;
  for (v1::QualityModel::Detector& detector : *quality.mutable_detectors()) {
    Eigen::Map<RowVector> direction(detector.mutable_direction()->mutable_data(), offset.size());
    const float constant = direction.dot(offset);
    detector.set_limit(detector.limit() - constant);
    if (detector.has_occlusion_limit()) {
      detector.set_occlusion_limit(detector.occlusion_limit() - constant);
    }
    direction = gain * SolvePositiveDefinite(transform.transpose() * transform, direction) *
                transform.transpose();
  }
}

}  // namespace

std::optional<v1::MatchCalibration> InheritCalibration(const Spec& base,
                                                       const Spec::AffineMap& derived) {
  const Spec::AffineMap& map = base.channels(0).map();
  if (!HasSameInput(map, derived)) return std::nullopt;
  v1::MatchCalibration calibration = base.calibration();
  if (map.SerializeAsString() == derived.SerializeAsString()) return calibration;

  const Matrix base_matrix = ToMatrix(map);
  const Matrix derived_matrix = ToMatrix(derived);
  const Matrix transform = SolvePositiveDefinite(base_matrix * base_matrix.transpose(),
                                                 derived_matrix * base_matrix.transpose());
  const float residual = (transform * base_matrix - derived_matrix).norm();
  if (!(residual < kMaxRelativeResidual * derived_matrix.norm())) return std::nullopt;
  // The offset of a unit vector depends on the magnitude, which only the quality model records.
  if (!calibration.has_quality()) {
    calibration.clear_cohort();
    return calibration;
  }
  const RowVector mean_change = RowVector::Map(derived.mean().data(), derived.mean_size()) -
                                RowVector::Map(map.mean().data(), map.mean_size());
  const RowVector offset =
      mean_change * base_matrix.transpose() / calibration.quality().typical_magnitude();
  const float gain = transform.norm() / std::sqrt(static_cast<float>(transform.rows()));
  if (calibration.has_cohort()) {
    TransformCohort(transform, offset, gain, *calibration.mutable_cohort());
  }
  TransformQualityModel(transform, offset, gain, *calibration.mutable_quality());
  return calibration;
}

Spec ReadStockSpec() {
  v1::ModelFile file;
  ParseEmbedded(StockModelBytes(), file);
  Spec spec;
  ParseEmbedded(file.spec(), spec);
  return spec;
}

Spec ReadStockFaceTest() {
  const Spec stock = ReadStockSpec();
  Spec spec;
  *spec.mutable_face_spaces() = stock.face_spaces();
  *spec.mutable_face_test() = stock.face_test();
  return spec;
}

void InheritStockCalibration(Spec& spec) {
  if (!SupportsQualityModel(spec) || !spec.channels(0).map().description().has_histograms()) return;
  Spec stock = ReadStockSpec();
  ParseEmbedded(GetStockCalibrationBytes(), *stock.mutable_calibration());
  if (auto inherited = InheritCalibration(stock, spec.channels(0).map())) {
    *spec.mutable_calibration() = *std::move(inherited);
  }
}

}  // namespace facespace
