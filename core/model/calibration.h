// A model's calibration, prepared for computing the per-face corrections of a similarity.

#ifndef FACESPACE_CORE_MODEL_CALIBRATION_H_
#define FACESPACE_CORE_MODEL_CALIBRATION_H_

#include <optional>
#include <span>

#include "core/model/matching.h"
#include "core/model/projector.h"
#include "facespace/v1/calibration.pb.h"

namespace facespace {

// Immutable and thread-safe. Every `weights` argument has `matching().dimensions` finite values.
class Calibration {
 public:
  static constexpr int kNearestCentroidCount = 3;
  static constexpr int kMaxCentroidCount = 1024;

  // `parameters` must satisfy CheckSpec's conditions for `matching`.
  Calibration(const Matching& matching, v1::MatchCalibration parameters);

  const Matching& matching() const { return matching_; }
  const v1::MatchCalibration& parameters() const { return parameters_; }
  bool has_cohort() const { return centroids_.has_value(); }

  // Returns gain * (max(b, min_bias) - mean_bias), where b is the mean dot product of the unit
  // vector of `weights` with its nearest centroids. Returns 0 without a cohort.
  float ComputeCohortBias(std::span<const float> weights) const;

  // Scales the unnormalised `weights` to the length exp(-penalty), so that the penalty travels with
  // them through the store and the API and leaves cosine distances unchanged. Returns whether the
  // face is occluded. Requires `parameters().has_quality()`. `screen_features` is empty unless the
  // quality model uses them.
  bool EncodeQualityPenalty(float sharpness, std::span<float> weights,
                            std::span<const float> screen_features = {}) const;

  // Returns the penalty of a weight vector of Euclidean `length`, or 0 without a quality model.
  float DecodeQualityPenalty(double length) const;

 private:
  Matching matching_;
  v1::MatchCalibration parameters_;
  std::optional<Projector> centroids_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_CALIBRATION_H_
