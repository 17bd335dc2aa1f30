#include "core/locate/cascade_detector.h"

#include <algorithm>
#include <cmath>

#include "core/image/transform.h"
#include "core/locate/face_frame.h"
#include "core/locate/proposal.h"
#include "proto/errors.h"

namespace facespace {

namespace {

std::vector<SimilarityTransform> GetFrames(const std::vector<Detection>& detections) {
  std::vector<SimilarityTransform> frames(detections.size());
  std::ranges::transform(detections, frames.begin(), &Detection::frame);
  return frames;
}

void RemoveBelow(float log_odds, std::vector<Detection>& detections) {
  std::erase_if(detections,
                [&](const Detection& detection) { return detection.log_odds < log_odds; });
}

}  // namespace

absl::StatusOr<std::vector<Detection>> CascadeDetector::Propose(
    const Pyramid& photo, const SearchRange& range, const CancellationToken& cancellation) const {
  ProposalScan scan = MakeProposalScan();
  FS_RETURN_IF_ERROR(ProposeFaces(photo, range, cancellation, {&scan, 1}));
  return std::move(scan.proposals);
}

absl::StatusOr<std::vector<Detection>> CascadeDetector::ProposeAndRefine(
    const Pyramid& photo, const SearchRange& range, const CancellationToken& cancellation) const {
  FS_ASSIGN_OR_RETURN(const std::vector<Detection> proposals, Propose(photo, range, cancellation));
  return Refine(photo, proposals, cancellation);
}

absl::StatusOr<std::vector<Detection>> CascadeDetector::Refine(
    const Pyramid& photo, const std::vector<Detection>& proposals,
    const CancellationToken& cancellation) const {
  FS_ASSIGN_OR_RETURN(
      std::vector<Detection> detections,
      RunStage(kRefinementShape, networks_.refinement, photo, GetFrames(proposals), cancellation));
  RemoveBelow(thresholds_.refinement, detections);
  SuppressNonMaxima({0.25F, 1.5F}, detections);
  return detections;
}

absl::StatusOr<std::vector<Detection>> CascadeDetector::Detect(
    const Pyramid& photo, const SearchRange& range, const CancellationToken& cancellation) const {
  FS_ASSIGN_OR_RETURN(const std::vector<Detection> proposals, Propose(photo, range, cancellation));
  return Verify(photo, proposals, cancellation);
}

absl::StatusOr<std::vector<Detection>> CascadeDetector::Verify(
    const Pyramid& photo, const std::vector<Detection>& proposals,
    const CancellationToken& cancellation) const {
  FS_ASSIGN_OR_RETURN(const std::vector<Detection> refined, Refine(photo, proposals, cancellation));
  FS_ASSIGN_OR_RETURN(
      std::vector<Detection> faces,
      RunStage(kLandmarkShape, networks_.landmark, photo, GetFrames(refined), cancellation));
  for (size_t i = 0; i < faces.size(); ++i) {
    constexpr float kMaxLogOddsGain = 4;  // The most that RefineLandmarks is expected to add.
    if (faces[i].log_odds + kMaxLogOddsGain + refined[i].log_odds >= 0) {
      FS_RETURN_IF_ERROR(cancellation.Check());
      faces[i] = RefineLandmarks(photo, faces[i].frame);
    }
    faces[i].log_odds += refined[i].log_odds;
  }
  RemoveBelow(0, faces);
  SuppressNonMaxima(kFaceDuplicates, faces);
  return faces;
}

Detection CascadeDetector::RefineLandmarks(const Pyramid& photo,
                                           const SimilarityTransform& frame) const {
  const GreyImage patch = ExtractPatch(kLandmarkShape, photo, frame);
  Tensor input;
  AppendInput(kLandmarkShape, patch, input);
  AppendInput(kLandmarkShape, Mirror(patch), input);
  const Tensor output = RunNetwork(networks_.landmark, input).value();
  // The errors on a patch and on its mirror image partly cancel.
  Landmarks landmarks = ReadLandmarks(kLandmarkShape, output.values.data());
  const Landmarks second =
      MirrorLandmarks(ReadLandmarks(kLandmarkShape, &output.values[kStageOutputs]));
  for (size_t i = 0; i < landmarks.size(); ++i) {
    landmarks[i] = frame(ToPoint((ToComplex(landmarks[i]) + ToComplex(second[i])) / 2.0F));
  }
  return {(output.values[0] + output.values[kStageOutputs]) / 2, landmarks,
          FitFaceFrame(landmarks)};
}

Detection CascadeDetector::FitFace(const Pyramid& photo, const SimilarityTransform& frame) const {
  const auto run_stage = [&](const StageShape& shape, const Network& network,
                             const SimilarityTransform& input) {
    return RunStage(shape, network, photo, {&input, 1}, {}).value().front();
  };
  const Detection coarse = run_stage(kRefinementShape, networks_.refinement, frame);
  const Detection fine = run_stage(kRefinementShape, networks_.refinement, coarse.frame);
  Detection face =
      RefineLandmarks(photo, run_stage(kLandmarkShape, networks_.landmark, fine.frame).frame);
  face.log_odds += fine.log_odds;
  return face;
}

// Halved, since the log odds are the sum of two stages.
float CascadeDetector::ComputeConfidence(float log_odds) const {
  return 1 / (1 + std::exp(-log_odds / 2));
}

}  // namespace facespace
