// A model file from a projection that was trained elsewhere.

#ifndef FACESPACE_CORE_TRAIN_METHODS_LINEAR_MODEL_H_
#define FACESPACE_CORE_TRAIN_METHODS_LINEAR_MODEL_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/image/grey_image.h"

namespace facespace {

// weights = matrix * (pixels - mean), on aligned images in grey levels, compared by L2.
struct LinearModel {
  std::string method;
  Size size;
  std::vector<float> mean;
  std::vector<float> matrix;  // A row of pixels for each weight.

  // Only for orthonormal rows, which then are a face space too: the variance along each.
  std::vector<float> eigenvalues;

  // Known faces, from which thresholds are estimated: a row of weights and a person for each.
  std::vector<float> weights;
  std::vector<int> people;
};

// The file's bytes. Fails with MODEL_INVALID if sizes disagree or a number is not finite.
absl::StatusOr<std::string> BuildLinearModel(const LinearModel& linear);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_LINEAR_MODEL_H_
