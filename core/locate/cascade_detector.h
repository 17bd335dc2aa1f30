// A face detector that is a cascade of three small networks (see stage.h).

#ifndef FACESPACE_CORE_LOCATE_CASCADE_DETECTOR_H_
#define FACESPACE_CORE_LOCATE_CASCADE_DETECTOR_H_

#include <utility>
#include <vector>

#include "core/locate/face_detector.h"
#include "core/locate/network.h"
#include "core/locate/proposal.h"

namespace facespace {

struct CascadeNetworks {
  Network proposal;
  Network refinement;
  Network landmark;
};

// The minimum log odds for a candidate to pass the first two stages. It is a face if the log odds
// of the refinement and landmark stages sum to at least 0.
struct CascadeThresholds {
  float proposal = -2;
  float refinement = -4;
};

class CascadeDetector final : public FaceDetector {
 public:
  explicit CascadeDetector(CascadeNetworks networks, CascadeThresholds thresholds = {})
      : networks_(std::move(networks)), thresholds_(thresholds) {}

  const CascadeNetworks& networks() const { return networks_; }

  absl::StatusOr<std::vector<Detection>> Detect(
      const Pyramid& photo, const SearchRange& range,
      const CancellationToken& cancellation) const override;
  Detection FitFace(const Pyramid& photo, const SimilarityTransform& frame) const override;
  // The log odds are those of the landmark stage alone.
  Detection RefineLandmarks(const Pyramid& photo, const SimilarityTransform& frame) const override;
  float ComputeConfidence(float log_odds) const override;

  // Return the candidates that pass the first stage, and the first two stages.
  absl::StatusOr<std::vector<Detection>> Propose(const Pyramid& photo, const SearchRange& range,
                                                 const CancellationToken& cancellation) const;
  absl::StatusOr<std::vector<Detection>> ProposeAndRefine(
      const Pyramid& photo, const SearchRange& range, const CancellationToken& cancellation) const;

  // The first stage, as an argument for ProposeFaces.
  ProposalScan MakeProposalScan() const { return {&networks_.proposal, thresholds_.proposal}; }

  // Runs the stages after the first, and returns the faces as Detect does.
  absl::StatusOr<std::vector<Detection>> Verify(const Pyramid& photo,
                                                const std::vector<Detection>& proposals,
                                                const CancellationToken& cancellation) const;

 private:
  absl::StatusOr<std::vector<Detection>> Refine(const Pyramid& photo,
                                                const std::vector<Detection>& proposals,
                                                const CancellationToken& cancellation) const;

  CascadeNetworks networks_;
  CascadeThresholds thresholds_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_CASCADE_DETECTOR_H_
