// Estimates a model's impostor and genuine score distributions from cross-validation.

#ifndef FACESPACE_CORE_TRAIN_METHODS_CALIBRATE_H_
#define FACESPACE_CORE_TRAIN_METHODS_CALIBRATE_H_

#include <optional>
#include <span>
#include <vector>

#include "core/model/matching.h"
#include "facespace/v1/calibration.pb.h"

namespace facespace {

// Faces as one model projects them.
struct LabelledWeights {
  size_t GetDimensions() const { return people.empty() ? 0 : weights.size() / people.size(); }
  std::span<const float> GetFace(size_t index) const {
    return std::span(weights).subspan(index * GetDimensions(), GetDimensions());
  }

  std::vector<float> weights;  // Row-major, one row per face.
  std::vector<int> people;     // The person index of each face.
};

// One round of cross-validation by person. Both sets come from the round's own model, whose
// dimensions may differ from the final model's.
struct CalibrationFold {
  LabelledWeights held_out;            // People whom neither the round's model nor its cohort saw.
  LabelledWeights seen;                // Its training images, or none if it is the final model.
  std::optional<v1::Cohort> cohort{};  // Normalises the similarities of this round.
};

// Estimates the score distributions, but neither a cohort nor a quality model. `training` is as
// `seen`, under the final model. Without `folds`, the result is more conservative. Deterministic,
// and of bounded cost, since large sets are sampled.
v1::MatchCalibration CalibrateMatching(const Matching& matching,
                                       std::span<const CalibrationFold> folds,
                                       const LabelledWeights& training);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_CALIBRATE_H_
