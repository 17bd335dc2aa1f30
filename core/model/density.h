// The Gaussian density of a face space, and the coordinates and distances that it is made of.

#ifndef FACESPACE_CORE_MODEL_DENSITY_H_
#define FACESPACE_CORE_MODEL_DENSITY_H_

#include <span>
#include <vector>

#include "core/features/descriptor.h"
#include "core/model/face_space.h"
#include "core/model/model_file.h"
#include "core/model/projector.h"

namespace facespace {

// A crop's position relative to one face space.
struct SpaceProjection {
  std::vector<float> coordinates;
  double squared_distance = 0;     // From the space.
  double squared_mahalanobis = 0;  // Within the space.
  double log_likelihood = 0;       // Includes the space's prior.
};

// Immutable and thread-safe.
class Density {
 public:
  explicit Density(const Spec::FaceSpace& space);

  int feature_count() const { return projector_.columns(); }

  // `features` must come from the space's descriptor.
  std::vector<SpaceProjection> Project(std::span<const FeatureVector> features) const;

 private:
  // Fills in the rest of `projection` from its coordinates and `energy`, the squared distance of
  // the features from the mean.
  void ComputeLikelihood(double energy, SpaceProjection& projection) const;

  Projector projector_;
  std::vector<float> eigenvalues_;
  double residual_variance_;
  double log_scale_;
};

FaceSpace UnpackFaceSpace(const Spec::FaceSpace& space);

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_DENSITY_H_
