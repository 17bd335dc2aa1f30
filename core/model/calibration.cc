#include "core/model/calibration.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <utility>
#include <vector>

#include "core/model/model_file.h"

namespace facespace {

Calibration::Calibration(const Matching& matching, v1::MatchCalibration parameters)
    : matching_(matching), parameters_(std::move(parameters)) {
  if (!parameters_.has_cohort()) return;
  centroids_.emplace(AsSpan(parameters_.cohort().centroids()),
                     std::vector<float>(matching.dimensions));
}

float Calibration::ComputeCohortBias(std::span<const float> weights) const {
  if (!centroids_) return 0;
  std::array<float, kMaxCentroidCount> buffer;
  const std::span products = std::span(buffer).first(centroids_->rows());
  const double length = std::sqrt(centroids_->Apply(weights, products));
  std::array<float, kNearestCentroidCount> largest{};  // Descending.
  largest.fill(std::numeric_limits<float>::lowest());
  for (float product : products) {
    if (product <= largest.back()) continue;
    for (float& kept : largest) {
      if (product > kept) std::swap(product, kept);
    }
  }
  const double bias = std::reduce(largest.begin(), largest.end(), 0.0) / largest.size() / length;
  const v1::Cohort& cohort = parameters_.cohort();
  // The comparison is false for NaN, which a zero vector gives.
  const double clamped = bias > cohort.min_bias() ? std::min(bias, 1.0) : cohort.min_bias();
  return static_cast<float>(cohort.gain() * (clamped - cohort.mean_bias()));
}

bool Calibration::EncodeQualityPenalty(float sharpness, std::span<float> weights,
                                       std::span<const float> screen_features) const {
  const v1::QualityModel& quality = parameters_.quality();
  const auto multiply = [](std::span<const float> first, std::span<const float> second) {
    return std::inner_product(first.begin(), first.end(), second.begin(), 0.0, std::plus(),
                              std::multiplies<double>());
  };
  const double magnitude = std::sqrt(multiply(weights, weights));
  const std::span<const float> features = quality.uses_screen() ? screen_features : weights;
  const double feature_length = std::max(std::sqrt(multiply(features, features)), 1e-30);
  if (magnitude == 0) return false;
  double penalty =
      quality.magnitude_slope() * std::max(std::log(magnitude / quality.max_magnitude()), 0.0) +
      quality.sharpness_slope() * std::max(quality.min_sharpness() - sharpness, 0.0F);
  bool is_occluded = false;
  for (const v1::QualityModel::Detector& detector : quality.detectors()) {
    const double value = multiply(features, AsSpan(detector.direction())) / feature_length;
    penalty += detector.slope() * std::max(value - detector.limit(), 0.0);
    is_occluded |= detector.has_occlusion_limit() && value > detector.occlusion_limit();
  }
  const double scale = std::exp(-std::min<double>(penalty, quality.max_penalty())) / magnitude;
  for (float& weight : weights) weight = static_cast<float>(weight * scale);
  return is_occluded;
}

float Calibration::DecodeQualityPenalty(double length) const {
  if (!parameters_.has_quality() || length >= 1) return 0;
  return std::min(-std::log(static_cast<float>(length)), parameters_.quality().max_penalty());
}

}  // namespace facespace
