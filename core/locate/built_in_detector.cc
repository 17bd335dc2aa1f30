#include "core/locate/built_in_detector.h"

#include <algorithm>
#include <cmath>
#include <string_view>

#include "core/locate/proposal.h"
#include "core/locate/stage.h"
#include "proto/errors.h"

namespace facespace {

namespace embedded {
std::string_view UprightProposalWeights();
std::string_view UprightRefinementWeights();
std::string_view UprightLandmarkWeights();
std::string_view RobustProposalWeights();
std::string_view RobustRefinementWeights();
std::string_view RobustLandmarkWeights();
}  // namespace embedded

namespace {

constexpr CascadeThresholds kRobustThresholds{.proposal = -0.5F, .refinement = -3};

// The robust cascade tests four times as many candidates, so it needs more evidence: these log odds
// of its own, or these summed with the upright cascade's. 99% of LFW's faces exceed the first.
constexpr float kMinRobustLogOdds = 7;
constexpr float kMinJointLogOdds = 10;

// Above these log odds of the upright cascade, the robust one is not asked for landmarks. The first
// is for the sum of two stages, and the second for the landmark stage alone.
constexpr float kCertainLogOdds = 10;
constexpr float kCertainLandmarkLogOdds = 3;

// The robust cascade's log odds below which a face of the upright cascade is a drawing. Drawings
// score under -17, and the smooth faces of infants down to about -11.
constexpr float kDrawingLogOdds = -14;

// Returns whether the frames differ by under 5% of a face in position, and 10% in size and
// rotation.
bool HaveSameFrame(const Detection& first, const Detection& second) {
  const SimilarityTransform relative = first.frame.Inverse() * second.frame;
  return std::abs(relative.shift) < 0.05F && std::abs(relative.factor - 1.0F) < 0.1F;
}

}  // namespace

const BuiltInDetector& BuiltInDetector::Get() {
  static const BuiltInDetector& detector = *new BuiltInDetector(
      CascadeDetector({ParseNetwork(kProposalLayers, embedded::UprightProposalWeights()),
                       ParseNetwork(kRefinementLayers, embedded::UprightRefinementWeights()),
                       ParseNetwork(kLandmarkLayers, embedded::UprightLandmarkWeights())}),
      CascadeDetector({ParseNetwork(kRobustProposalLayers, embedded::RobustProposalWeights()),
                       ParseNetwork(kRefinementLayers, embedded::RobustRefinementWeights()),
                       ParseNetwork(kLandmarkLayers, embedded::RobustLandmarkWeights())},
                      kRobustThresholds));
  return detector;
}

absl::StatusOr<std::vector<Detection>> BuiltInDetector::Detect(
    const Pyramid& photo, const SearchRange& range, const CancellationToken& cancellation) const {
  ProposalScan scans[] = {upright_.MakeProposalScan(), robust_.MakeProposalScan()};
  FS_RETURN_IF_ERROR(ProposeFaces(photo, range, cancellation, scans));
  FS_ASSIGN_OR_RETURN(const std::vector<Detection> upright_faces,
                      upright_.Verify(photo, scans[0].proposals, cancellation));
  std::vector<Detection>& proposals = scans[1].proposals;
  std::vector<Detection> faces;
  for (const Detection& face : upright_faces) {
    FS_RETURN_IF_ERROR(cancellation.Check());
    if (IsDrawing(photo, face)) continue;
    faces.push_back(face);
    if (face.log_odds < kCertainLogOdds) continue;
    std::erase_if(proposals, [&](const Detection& proposal) {
      return AreDuplicates(kFaceDuplicates, face, proposal);
    });
  }
  FS_ASSIGN_OR_RETURN(std::vector<Detection> robust_faces,
                      robust_.Verify(photo, proposals, cancellation));
  std::erase_if(robust_faces, [&](const Detection& candidate) {
    return std::ranges::any_of(faces, [&](const Detection& face) {
      return face.log_odds >= kCertainLogOdds ? AreDuplicates(kFaceDuplicates, face, candidate)
                                              : HaveSameFrame(face, candidate);
    });
  });
  for (const Detection& candidate : robust_faces) {
    FS_RETURN_IF_ERROR(cancellation.Check());
    const Detection face = Rescore(photo, candidate);
    if (face.log_odds >= 0) faces.push_back(face);
  }
  SuppressNonMaxima(kFaceDuplicates, faces);
  return faces;
}

Detection BuiltInDetector::FitFace(const Pyramid& photo, const SimilarityTransform& frame) const {
  Detection face = upright_.FitFace(photo, frame);
  if (face.log_odds >= 0 && IsDrawing(photo, face)) face.log_odds = kDrawingLogOdds;
  if (face.log_odds >= 0) return face;
  const Detection robust_face = Rescore(photo, robust_.FitFace(photo, frame));
  return robust_face.log_odds >= 0 ? robust_face : face;
}

Detection BuiltInDetector::RefineLandmarks(const Pyramid& photo,
                                           const SimilarityTransform& frame) const {
  const Detection face = upright_.RefineLandmarks(photo, frame);
  if (face.log_odds >= kCertainLandmarkLogOdds) return face;
  const Detection robust_face = robust_.RefineLandmarks(photo, frame);
  return robust_face.log_odds >= kCertainLandmarkLogOdds ? robust_face : face;
}

float BuiltInDetector::ComputeConfidence(float log_odds) const {
  return upright_.ComputeConfidence(log_odds);
}

Detection BuiltInDetector::Rescore(const Pyramid& photo, Detection face) const {
  const bool is_uncertain = face.log_odds >= 0 && face.log_odds < kMinRobustLogOdds;
  face.log_odds += is_uncertain ? upright_.FitFace(photo, face.frame).log_odds - kMinJointLogOdds
                                : -kMinRobustLogOdds;
  return face;
}

// The small refinement network settles nearly every real face.
bool BuiltInDetector::IsDrawing(const Pyramid& photo, const Detection& face) const {
  const auto compute_log_odds = [&](const StageShape& shape, const Network& network) {
    return RunStage(shape, network, photo, {&face.frame, 1}, {}).value().front().log_odds;
  };
  const float refinement = compute_log_odds(kRefinementShape, robust_.networks().refinement);
  return refinement < 0 &&
         refinement + compute_log_odds(kLandmarkShape, robust_.networks().landmark) <
             kDrawingLogOdds;
}

}  // namespace facespace
