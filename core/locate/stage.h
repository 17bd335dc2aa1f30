// A cascade's three stages: proposal, refinement and landmark. Each network classifies a patch as
// a roughly upright face or not, and regresses its landmarks, which give the next stage's frame.

#ifndef FACESPACE_CORE_LOCATE_STAGE_H_
#define FACESPACE_CORE_LOCATE_STAGE_H_

#include <span>

#include "core/locate/face_detector.h"
#include "core/locate/network.h"
#include "core/locate/pyramid.h"

namespace facespace {

// A network's outputs: the log odds of a face, then x and y of each landmark's offset from its
// mean position, and one value of padding.
inline constexpr int kStageOutputs = 16;

struct StageShape {
  int patch_px;
  float face_px;      // The side of the face box in the patch.
  float offset_unit;  // The landmark offset for an output of 1, as a fraction of `face_px`.
  bool is_sliding;    // Runs on whole images, so patches are not standardised individually.
  std::span<const LayerShape> layers;
};

inline constexpr LayerShape kProposalLayers[] = {
    {4, 2, 16}, {3, 2, 32}, {3, 1, 16}, {3, 1, 32}, {1, 1, kStageOutputs}};
// Has a set of outputs for each quarter turn of the face, clockwise from upright.
inline constexpr LayerShape kRobustProposalLayers[] = {
    {4, 2, 16}, {3, 2, 32}, {3, 1, 32}, {3, 1, 32}, {1, 1, 4 * kStageOutputs}};
inline constexpr LayerShape kRefinementLayers[] = {{4, 2, 16}, {3, 2, 32}, {3, 1, 32},
                                                   {3, 1, 48}, {3, 1, 96}, {1, 1, kStageOutputs}};
inline constexpr LayerShape kLandmarkLayers[] = {
    {4, 2, 16}, {3, 2, 32}, {3, 2, 64}, {3, 1, 48}, {3, 1, 64}, {3, 1, 128}, {1, 1, kStageOutputs}};

inline constexpr int kProposalStridePx = 4;
inline constexpr StageShape kProposalShape{24, 15, 0.15F, true, kProposalLayers};
inline constexpr StageShape kRefinementShape{32, 22, 0.1F, false, kRefinementLayers};
inline constexpr StageShape kLandmarkShape{64, 56, 0.05F, false, kLandmarkLayers};

// Maps patch pixels to face coordinates.
SimilarityTransform GetPatchToFace(const StageShape& shape);

GreyImage ExtractPatch(const StageShape& shape, const Pyramid& photo,
                       const SimilarityTransform& frame);

// Normalises `image` and appends it to `input`, whose other images must have the same size.
void AppendInput(const StageShape& shape, const GreyImage& image, Tensor& input);

// Returns the landmarks in face coordinates.
Landmarks ReadLandmarks(const StageShape& shape, const float* outputs);

// Converts the `outputs` for the patch at `frame` to image coordinates.
Detection ReadDetection(const StageShape& shape, const float* outputs,
                        const SimilarityTransform& frame);

// Runs `network` on the patch at each of `frames`. Fails only with the error of `cancellation`.
absl::StatusOr<std::vector<Detection>> RunStage(const StageShape& shape, const Network& network,
                                                const Pyramid& photo,
                                                std::span<const SimilarityTransform> frames,
                                                const CancellationToken& cancellation);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_STAGE_H_
