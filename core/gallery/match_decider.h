// The decision: a pure function of the neighbours, the calibration and the false-match rate.
// docs/verdicts.md derives the equations.

#ifndef FACESPACE_CORE_GALLERY_MATCH_DECIDER_H_
#define FACESPACE_CORE_GALLERY_MATCH_DECIDER_H_

#include <memory>
#include <span>
#include <utility>

#include "core/gallery/neighbor.h"

namespace facespace {

struct MatchDecision {
  // How many leading neighbours the probe fits: 1 for a match, and more if it is ambiguous.
  size_t match_count = 0;
  float threshold = 0;  // The greatest distance at which the nearest neighbour would match.
};

// A probe is an impostor to all subjects but at most one, so its scores against the runners-up
// measure how similar it is by chance in this gallery. The calibration supplies a prior where they
// are few. Nothing is precomputed from the gallery. Immutable and thread-safe.
class MatchDecider {
 public:
  // The number of nearest subjects that Identify considers.
  static constexpr size_t kNeighborCount = 5;

  explicit MatchDecider(std::shared_ptr<const Calibration> calibration)
      : calibration_(std::move(calibration)) {}

  const Calibration& calibration() const { return *calibration_; }

  // False if the training data gave no impostor distribution. Only copies then match.
  bool is_calibrated() const { return calibration_->parameters().impostor_scale() > 0; }

  // `nearest` holds the first kNeighborCount of `subject_count` subjects, or all if there are
  // fewer. A probe that matches at one `rate` matches the same subject at every higher rate.
  MatchDecision Identify(std::span<const Neighbor> nearest, size_t subject_count,
                         double rate) const;

  // Decides the claim that the probe is `claimed`. `others` are other subjects in any order, and
  // can only make the decision stricter.
  MatchDecision Verify(const Neighbor& claimed, std::span<const Neighbor> others,
                       double rate) const;

  // Returns false if `neighbor` is too distant to match at `rate` in any gallery.
  bool CanMatch(const Neighbor& neighbor, double rate) const;

  // Returns the corrected similarity in the units u for which P(impostor > u) = exp(-u^2).
  double NormalizeScore(const Neighbor& neighbor) const;

  // Maps `distance` to [0, 1], decreasing. It depends on the model alone, so the results of
  // different calls are comparable.
  float ComputeDisplayScore(float distance) const;

 private:
  double GetMaxSettingShift(double extra_shift) const;
  double GetScoreOrigin(const Neighbor& neighbor) const;
  double ComputeIdentifyThreshold(double runner_up, size_t subject_count, double rate) const;
  MatchDecision ApplyThreshold(const Neighbor& neighbor, double threshold) const;

  std::shared_ptr<const Calibration> calibration_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_MATCH_DECIDER_H_
