#include "core/gallery/match_decider.h"

#include <algorithm>
#include <cmath>

#include "core/gallery/similarity.h"

namespace facespace {
namespace {

// The prior assumes a setting that shifts impostors this many times as far as the typical one.
constexpr double kSettingShiftMargin = 2.25;

// A shared setting also widens the impostor distribution, by this fraction of its shift.
constexpr double kWideningPerShift = 0.13;

// The prior falls to 1/e at this many subjects, as the runner-up becomes a reliable estimate.
constexpr double kPriorDecaySubjects = 50;

// Calibration resolves a tail probability of about 0.001. The tail is not assumed to steepen
// beyond.
constexpr double kMaxCalibratedScore = 2.7;

// Among n unshifted impostors, the runner-up rarely exceeds sqrt(ln n) by more than this.
constexpr double kRunnerUpTolerance = 0.2;

// Ambiguity is tested at a fixed rate, so that a higher requested rate never removes a match.
constexpr double kAmbiguityRate = 0.01;

// In genuine deviations. Two enrolments of one person rarely differ by more.
constexpr double kMinDecisiveLead = 3;

// With a cohort, the amplified bias of a mean face already covers this many faces.
constexpr size_t kCohortCoveredFaceCount = 3;

// Models the top impostor score as one sample of the tail above `runner_up`. With
//   P(score > u) = exp(-((u - shift) / width)^2)  and  depth = max(runner_up - shift, 0) / width,
// solving P(score > threshold | score > runner_up) = rate gives
//   threshold = shift + width * sqrt(depth^2 - ln(rate)).
double SolveTailThreshold(double shift, double runner_up, double rate) {
  const double width = 1 + kWideningPerShift * shift;
  const double depth = std::max(runner_up - shift, 0.0) / width;
  return shift + width * std::sqrt(depth * depth - std::log(rate));
}

}  // namespace

double MatchDecider::GetMaxSettingShift(double extra_shift) const {
  const v1::MatchCalibration& parameters = calibration_->parameters();
  return kSettingShiftMargin * (parameters.setting_shift() + extra_shift) /
         parameters.impostor_scale();
}

// Returns the uncorrected similarity at which `neighbor` has the normalised score 0.
double MatchDecider::GetScoreOrigin(const Neighbor& neighbor) const {
  const v1::MatchCalibration& parameters = calibration_->parameters();
  static const double kCoveredMax = EstimateMaxOfNormals(kCohortCoveredFaceCount);
  const double expected_max =
      EstimateMaxOfNormals(neighbor.face_count) - (calibration_->has_cohort() ? kCoveredMax : 0);
  return parameters.impostor_origin() - neighbor.GetCorrection() +
         parameters.face_count_gain() * std::max(expected_max, 0.0);
}

double MatchDecider::NormalizeScore(const Neighbor& neighbor) const {
  const double similarity = ComputeSimilarity(calibration_->matching().metric, neighbor.distance);
  return (similarity - GetScoreOrigin(neighbor)) /
         (is_calibrated() ? calibration_->parameters().impostor_scale() : 1);
}

// The shift is the larger of a prior and an estimate:
//   prior = max_shift * exp(-((subject_count - 1) / kPriorDecaySubjects)^2)
//   estimate solves runner_up = shift + width(shift) * expected,
// where `expected` is the highest plausible runner-up of `subject_count` unshifted impostors.
double MatchDecider::ComputeIdentifyThreshold(double runner_up, size_t subject_count,
                                              double rate) const {
  const auto count = static_cast<double>(std::max<size_t>(subject_count, 1));
  const double decay = (count - 1) / kPriorDecaySubjects;
  const double expected =
      std::min(std::sqrt(std::log(count)) + kRunnerUpTolerance, kMaxCalibratedScore);
  const double max_shift = GetMaxSettingShift(calibration_->parameters().identify_extra_shift());
  const double shift = std::max(max_shift * std::exp(-decay * decay),
                                (runner_up - expected) / (1 + kWideningPerShift * expected));
  return SolveTailThreshold(shift, runner_up, rate);
}

MatchDecision MatchDecider::ApplyThreshold(const Neighbor& neighbor, double threshold) const {
  const double similarity =
      GetScoreOrigin(neighbor) + calibration_->parameters().impostor_scale() * threshold;
  const float max_distance =
      is_calibrated() ? ConvertToDistance(calibration_->matching().metric, similarity) : 0;
  return {neighbor.distance <= max_distance ? 1U : 0U, max_distance};
}

MatchDecision MatchDecider::Identify(std::span<const Neighbor> nearest, size_t subject_count,
                                     double rate) const {
  if (nearest.empty()) return {};
  const Metric metric = calibration_->matching().metric;
  const double top_similarity = ComputeSimilarity(metric, nearest[0].distance);
  const double decisive_lead = kMinDecisiveLead * calibration_->parameters().genuine_deviation();
  size_t ambiguous_count = 0;
  double runner_up = 0;  // The highest score after index i.
  for (size_t i = nearest.size() - 1; i > 0; --i) {
    const bool is_contender =
        ambiguous_count == 0 && i + 1 < kNeighborCount &&
        top_similarity - ComputeSimilarity(metric, nearest[i].distance) <= decisive_lead;
    if (is_contender) {
      const double threshold = ComputeIdentifyThreshold(runner_up, subject_count, kAmbiguityRate);
      if (ApplyThreshold(nearest[i], threshold).match_count > 0) ambiguous_count = i + 1;
    }
    runner_up = std::max(runner_up, NormalizeScore(nearest[i]));
  }
  MatchDecision decision =
      ApplyThreshold(nearest[0], ComputeIdentifyThreshold(runner_up, subject_count, rate));
  if (ambiguous_count > 0) decision.match_count = ambiguous_count;
  return decision;
}

MatchDecision MatchDecider::Verify(const Neighbor& claimed, std::span<const Neighbor> others,
                                   double rate) const {
  double mean_score = 0;
  for (const Neighbor& other : others) {
    mean_score += NormalizeScore(other) / static_cast<double>(others.size());
  }
  const double shift =
      std::max(GetMaxSettingShift(/*extra_shift=*/0), mean_score - kMedianImpostorScore);
  return ApplyThreshold(claimed, SolveTailThreshold(shift, 0, rate));
}

bool MatchDecider::CanMatch(const Neighbor& neighbor, double rate) const {
  return ApplyThreshold(neighbor, SolveTailThreshold(0, 0, rate)).match_count > 0;
}

// The score is 0.5 at the similarity that 1% of impostors exceed in a typical shared setting.
float MatchDecider::ComputeDisplayScore(float distance) const {
  if (!is_calibrated()) return 1 / (1 + distance);
  const v1::MatchCalibration& parameters = calibration_->parameters();
  const double excess = (ComputeSimilarity(calibration_->matching().metric, distance) -
                         parameters.impostor_origin() - parameters.setting_shift()) /
                            parameters.impostor_scale() -
                        std::sqrt(-std::log(0.01));
  return static_cast<float>(0.5 + 0.5 * excess / std::sqrt(1 + excess * excess));
}

}  // namespace facespace
