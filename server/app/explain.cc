// Explain and Preview.

#include <algorithm>
#include <cmath>
#include <span>

#include "core/gallery/match_decider.h"
#include "core/gallery/review.h"
#include "core/image/codec.h"
#include "core/image/colour.h"
#include "core/image/transform.h"
#include "core/model/agreement.h"
#include "server/app/handlers.h"
#include "server/app/names.h"
#include "server/app/probe.h"
#include "server/app/verdict.h"

namespace facespace::app {
namespace {

constexpr int kExplainedCandidates = 5;
constexpr int kPreviewSidePx = 1280;
// Keeps an incompressible RGB preview under gRPC's default limit of 4 MiB for a response.
constexpr double kMaxColourPreviewPixels = 1280 * 1024;

// The component count grows by about half per step, since later eigenfaces contribute less.
void AddSteps(const Model& model, const Crop& crop, v1::ExplainResponse& response) {
  for (int component_count = 0, last = -1;; component_count += 1 + component_count / 2) {
    const absl::StatusOr<Reconstruction> rebuilt = model.Reconstruct(crop, component_count);
    if (!rebuilt.ok() || rebuilt->components == last) return;
    last = rebuilt->components;
    if (component_count == 0) response.set_in_face_space(EncodePng(rebuilt->face));
    v1::ExplainResponse::Step& step = *response.add_steps();
    step.set_components(rebuilt->components);
    step.set_reconstruction(EncodePng(rebuilt->reconstruction));
    step.set_residual(EncodePng(rebuilt->residual));
    step.set_mean_squared_error(rebuilt->mean_squared_error);
  }
}

absl::Status AddNearestFace(const Context& context, const Crop& crop, FaceId nearest,
                            v1::ExplainResponse& response) {
  std::optional<v1::FaceRecord> record;
  FS_RETURN_IF_ERROR(context.services.state.store().Read([&](Connection& store) {
    record = store.ReadFace(nearest, store.ReadHead().active_model());
  }));
  if (!record || !record->has_crop()) return absl::OkStatus();
  FS_ASSIGN_OR_RETURN(const Crop enrolled, ParseCrop(record->crop()));
  response.set_nearest_crop(record->crop());
  response.set_agreement(EncodePng(ComputeAgreementMap(*context.snapshot->model, crop, enrolled)));
  return absl::OkStatus();
}

void AddSamples(const Gallery& gallery, v1::ScoreSamples& scores) {
  const DistanceSamples samples = SampleDistances(gallery);
  const MatchDecider& decider = gallery.decider();
  for (const float distance : samples.impostors)
    scores.add_strangers(decider.ComputeDisplayScore(distance));
  for (const float distance : samples.genuine)
    scores.add_members(decider.ComputeDisplayScore(distance));
}

// Decides again without the runners-up, adding the nearest subject's corrections one at a time.
v1::ExplainResponse::ThresholdBreakdown BreakDownThreshold(const GalleryEntry& gallery,
                                                           std::span<const float> weights,
                                                           const Candidate& nearest, double rate) {
  const MatchDecider& decider = gallery.index->decider();
  const size_t subject_count = gallery.subjects.size() - gallery.learned_count;
  const auto compute_threshold_score = [&](const Neighbor& neighbor) {
    return decider.ComputeDisplayScore(
        decider.Identify({&neighbor, 1}, subject_count, rate).threshold);
  };
  Neighbor neighbor =
      MeasureNeighbor(decider.calibration(), ViewProbe(decider.calibration(), weights),
                      gallery.index->index(), {nearest.subject, nearest.face, nearest.distance});
  v1::ExplainResponse::ThresholdBreakdown breakdown;
  breakdown.set_false_match_rate(rate);
  breakdown.set_subject_count(static_cast<int32_t>(subject_count));
  breakdown.set_base_score(compute_threshold_score({.distance = nearest.distance}));
  breakdown.set_penalized_score(compute_threshold_score(neighbor));
  neighbor.quality_penalty = 0;
  breakdown.set_corrected_score(compute_threshold_score(neighbor));
  return breakdown;
}

}  // namespace

absl::StatusOr<v1::ExplainResponse> Explain(const Context& context,
                                            const v1::ExplainRequest& request) {
  const Snapshot& snapshot = *context.snapshot;
  FS_ASSIGN_OR_RETURN(const GalleryId id,
                      FindGallery(snapshot, context.principal, request.gallery()));
  const GalleryEntry& gallery = *snapshot.galleries.Find(id);
  FS_ASSIGN_OR_RETURN(Rules rules,
                      ReadRules(context.principal, request.thresholds(), kDefaultIdentifyRate));
  FS_ASSIGN_OR_RETURN(const ProbeFace probe,
                      ReadProbe(context, request.input(), FaceChoice::kLargest));
  if (!probe.face) return Error(v1::INVALID_REQUEST, "an explanation needs an image, not weights");

  rules.criteria.top_k = kExplainedCandidates;
  const Decision decision =
      gallery.index->Identify(probe.projection.weights, RestrictToMembers(gallery, rules.criteria));
  v1::ExplainResponse response;
  DescribeFace(context.principal, gallery, probe, rules, decision, *response.mutable_face());
  response.set_threshold_score(gallery.index->decider().ComputeDisplayScore(decision.threshold));
  AddSamples(*gallery.index, *response.mutable_samples());
  response.set_crop(SerializeCrop(probe.face->crop));
  AddSteps(*snapshot.model, probe.face->crop, response);
  response.set_model_id(snapshot.model->id());
  response.set_revision(snapshot.head.revision());
  if (decision.candidates.empty()) return response;
  if (!rules.criteria.max_distance) {
    *response.mutable_threshold_breakdown() =
        BreakDownThreshold(gallery, probe.projection.weights, decision.candidates.front(),
                           rules.criteria.false_match_rate);
  }
  FS_RETURN_IF_ERROR(
      AddNearestFace(context, probe.face->crop, decision.candidates.front().face, response));
  return response;
}

absl::StatusOr<v1::PreviewResponse> Preview(const Context& context,
                                            const v1::PreviewRequest& request) {
  MemoryReservation memory(context.services.working_memory, context.principal.key().id());
  FS_RETURN_IF_ERROR(ReserveDecodeMemory(context, request.input(), kPreviewSidePx, memory));
  FS_ASSIGN_OR_RETURN(DecodedImage file,
                      DecodeReduced(request.input().image(), kPreviewSidePx, context.cancellation));
  const GreyImage& image = file.image;
  double scale = std::min(1.0, 1.0 * kPreviewSidePx / std::max(image.width, image.height));
  if (!file.chroma.empty()) {
    scale = std::min(scale, std::sqrt(kMaxColourPreviewPixels / image.pixels.size()));
  }
  const auto shrink = [&](int side) { return std::max<int>(std::lround(side * scale), 1); };
  const Size size{shrink(image.width), shrink(image.height)};
  v1::PreviewResponse response;
  response.set_picture(EncodeColourPng(
      Resize(image, size), ResizeChroma(file.chroma, {0, 0, image.width, image.height}, size)));
  response.set_width(file.full_size.width);
  response.set_height(file.full_size.height);
  return response;
}

}  // namespace facespace::app
