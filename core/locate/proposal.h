// The cascade's first stage: a small network applied as a sliding window at every scale.

#ifndef FACESPACE_CORE_LOCATE_PROPOSAL_H_
#define FACESPACE_CORE_LOCATE_PROPOSAL_H_

#include <span>
#include <vector>

#include "core/base/cancellation.h"
#include "core/locate/stage.h"

namespace facespace {

struct ProposalScan {
  const Network* network;
  float min_log_odds;
  // The output: the positions whose log odds are a local maximum above `min_log_odds`, for each
  // quarter turn for which `network` has outputs.
  std::vector<Detection> proposals{};
};

// Runs all of `scans` on one sampling of `photo`. Fails only with the error of `cancellation`.
absl::Status ProposeFaces(const Pyramid& photo, const SearchRange& range,
                          const CancellationToken& cancellation, std::span<ProposalScan> scans);

// The limits within which two detections are of the same face.
struct DuplicateLimits {
  float max_distance;  // Between the centres, as a fraction of the larger side.
  float max_size_ratio;
  bool ignores_rotation = false;  // Otherwise the rotations must be within a quarter turn.
};

// For finished detections.
inline constexpr DuplicateLimits kFaceDuplicates{0.45F, 100, true};

bool AreDuplicates(const DuplicateLimits& limits, const Detection& first, const Detection& second);

// Sorts `detections` by descending log odds, and removes each that duplicates a stronger one.
void SuppressNonMaxima(const DuplicateLimits& limits, std::vector<Detection>& detections);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_PROPOSAL_H_
