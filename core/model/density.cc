#include "core/model/density.h"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace facespace {

Density::Density(const Spec::FaceSpace& space)
    : projector_(UnpackMatrix(space.basis()), AsSpan(space.mean())),
      eigenvalues_(space.eigenvalues().begin(), space.eigenvalues().end()),
      residual_variance_(space.residual_variance()) {
  double log_determinant =
      (projector_.columns() - projector_.rows()) * std::log(residual_variance_);
  for (const float eigenvalue : eigenvalues_) log_determinant += std::log(eigenvalue);
  log_scale_ = std::log(space.prior()) -
               (projector_.columns() * std::log(2 * std::numbers::pi) + log_determinant) / 2;
}

std::vector<SpaceProjection> Density::Project(std::span<const FeatureVector> features) const {
  std::vector<SpaceProjection> projections(
      features.size(), {.coordinates = std::vector<float>(eigenvalues_.size())});
  // A descriptor returns bytes for all crops or for none. Bytes are projected as one batch.
  std::vector<Projector::Image> images;
  for (size_t i = 0; i < features.size(); ++i) {
    std::vector<float>& coordinates = projections[i].coordinates;
    if (const auto* bytes = std::get_if<std::vector<uint8_t>>(&features[i])) {
      images.push_back({*bytes, coordinates});
    } else {
      ComputeLikelihood(projector_.Apply(std::get<std::vector<float>>(features[i]), coordinates),
                        projections[i]);
    }
  }
  projector_.ApplyEach(images);
  for (size_t i = 0; i < images.size(); ++i) ComputeLikelihood(images[i].energy, projections[i]);
  return projections;
}

// The estimate of Moghaddam and Pentland: a Gaussian with the eigenvalues as variances within the
// space, and with `residual_variance_` in every direction orthogonal to it.
//   squared_mahalanobis = sum of coordinates[i]^2 / eigenvalues[i]
//   squared_distance = energy - sum of coordinates[i]^2
//   log_likelihood = log_scale - (squared_mahalanobis + squared_distance / residual_variance) / 2
void Density::ComputeLikelihood(double energy, SpaceProjection& projection) const {
  double residual = energy;
  for (size_t i = 0; i < eigenvalues_.size(); ++i) {
    const double square = double{projection.coordinates[i]} * projection.coordinates[i];
    residual -= square;
    projection.squared_mahalanobis += square / eigenvalues_[i];
  }
  projection.squared_distance = std::max(residual, 0.0);
  projection.log_likelihood =
      log_scale_ -
      (projection.squared_mahalanobis + projection.squared_distance / residual_variance_) / 2;
}

FaceSpace UnpackFaceSpace(const Spec::FaceSpace& space) {
  const Description::Pixels& pixels = space.description().pixels();
  return {.name = space.name(),
          .feature = space.feature(),
          .size = GetRegionSize(space.description().region()),
          .normalization = static_cast<Normalization>(pixels.normalization()),
          .mask = pixels.mask(),
          .mean = {space.mean().begin(), space.mean().end()},
          .basis = UnpackMatrix(space.basis()),
          .eigenvalues = {space.eigenvalues().begin(), space.eigenvalues().end()},
          .total_variance = space.total_variance(),
          .residual_variance = space.residual_variance(),
          .prior = space.prior()};
}

}  // namespace facespace
