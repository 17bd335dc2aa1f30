// The routes that look at an image: recognition, detection and the two verifications.

#include <algorithm>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "core/image/codec.h"
#include "proto/errors.h"
#include "server/app/handlers.h"
#include "server/app/identify.h"
#include "server/app/limits.h"
#include "server/app/names.h"
#include "server/compreface/conversions.h"
#include "server/compreface/face_formatter.h"
#include "server/compreface/handlers.h"

namespace facespace::compreface {
namespace {

// Makes the whole image the face. The box is square because orientation may swap the sides, and is
// clipped to the image.
absl::Status SelectWholeImage(v1::Input& input) {
  FS_ASSIGN_OR_RETURN(const Size size, PeekImageSize(input.image()));
  input.mutable_box()->set_width(std::max(size.width, size.height));
  input.mutable_box()->set_height(input.box().width());
  input.clear_min_confidence();
  return absl::OkStatus();
}

Json FormatSubject(const std::string& subject, float score, bool is_match) {
  return {{"subject", subject}, {"similarity", ComputeSimilarityFromVerdict(score, is_match)}};
}

// Uses only what Identify gave the caller's role. A match is the first candidate, if there are any.
Json FormatSubjects(const v1::IdentifiedFace& face) {
  Json subjects = Json::array();
  if (face.has_subject()) subjects.push_back(FormatSubject(face.subject(), face.score(), true));
  for (const v1::Candidate& candidate : face.candidates()) {
    if (face.has_subject() && candidate.subject() == face.subject()) continue;
    subjects.push_back(FormatSubject(candidate.subject(), candidate.score(), false));
  }
  return subjects;
}

// The request's `limit` applies only here, since the verdict on a face depends on the other faces.
absl::StatusOr<Response> FormatIdentification(const Context& context,
                                              const FaceFormatter& formatter,
                                              std::span<const ProbeFace> probes,
                                              const v1::IdentifyResponse& response) {
  Json faces = Json::array();
  for (const auto& [probe, identified] : std::views::zip(probes, response.faces())) {
    if (formatter.IsAtLimit(faces.size())) break;
    if (identified.verdict() == v1::VERDICT_NOT_A_FACE) continue;
    FS_ASSIGN_OR_RETURN(Json face, formatter.FormatFace(*probe.face, probe.projection.weights,
                                                        context.response_budget));
    face["subjects"] = FormatSubjects(identified);
    faces.push_back(std::move(face));
  }
  return formatter.FormatResult(std::move(faces));
}

// Returns the faces in `input` with their weights, largest first, without what is not a face to the
// model.
absl::StatusOr<std::vector<ProbeFace>> ReadFaces(const Context& context, const v1::Input& input,
                                                 FaceFormatter& formatter) {
  FS_ASSIGN_OR_RETURN(std::vector<ProbeFace> probes, LocateProbes(context, input));
  formatter.EndDetection();
  ProjectProbes(context, probes);
  std::erase_if(probes, [](const ProbeFace& probe) { return !IsFace(probe, std::nullopt); });
  if (probes.empty()) return Error(v1::NO_FACE, "the image has no face");
  return probes;
}

// Decides each face in `input` against `reference` as Compare does, and returns their JSON.
absl::StatusOr<Json> CompareFaces(const Context& context, const v1::Input& input,
                                  std::span<const float> reference, bool may_match,
                                  FaceFormatter& formatter) {
  FS_ASSIGN_OR_RETURN(const std::vector<ProbeFace> probes, ReadFaces(context, input, formatter));
  Json faces = Json::array();
  for (const ProbeFace& probe : probes) {
    if (formatter.IsAtLimit(faces.size())) break;
    const Decision decision = context.snapshot->empty_gallery->Compare(
        reference, probe.projection.weights, {.false_match_rate = kDefaultVerifyRate});
    const bool is_match = may_match && decision.match;
    context.services.metrics.CountVerdict(is_match ? v1::VERDICT_MATCH : v1::VERDICT_UNKNOWN);
    FS_ASSIGN_OR_RETURN(Json face, formatter.FormatFace(*probe.face, probe.projection.weights,
                                                        context.response_budget));
    face["similarity"] = ComputeSimilarityFromVerdict(
        RoundScoreForRole(context.principal, decision.candidates.front().score), is_match);
    faces.push_back(std::move(face));
  }
  return faces;
}

}  // namespace

absl::StatusOr<PendingSearch<Response>> Recognize(const Context& context, Request& request) {
  FaceFormatter formatter(context, request);
  v1::IdentifyRequest identify;
  FS_ASSIGN_OR_RETURN(*identify.mutable_gallery(), SelectGallery(context));
  FS_ASSIGN_OR_RETURN(*identify.mutable_input(),
                      TakeImage(request, *request.mutable_file(), "file"));
  if (request.has_detect_faces() && !request.detect_faces()) {
    FS_RETURN_IF_ERROR(SelectWholeImage(*identify.mutable_input()));
  }
  if (context.principal.Has(v1::ROLE_ENROL)) {
    identify.set_top_k(std::clamp<int>(request.prediction_count(), 1, kMaxTopK));
  }
  FS_ASSIGN_OR_RETURN(PendingSearch<v1::IdentifyResponse> search, app::Identify(context, identify));
  formatter.EndDetection();
  return PendingSearch<Response>{
      .identification = std::move(search.identification),
      .is_worth_batching = search.is_worth_batching,
      .finish = [formatter](const Context& same_context,
                            app::Identification& work) -> absl::StatusOr<PendingWrite<Response>> {
        FS_ASSIGN_OR_RETURN(const auto answer, app::AnswerIdentify(same_context, work, {}));
        FS_ASSIGN_OR_RETURN(Response response, FormatIdentification(same_context, formatter,
                                                                    work.probes, answer.response));
        return PendingWrite<Response>{std::move(response)};
      }};
}

absl::StatusOr<Response> DetectFaces(const Context& context, Request& request) {
  FaceFormatter formatter(context, request);
  FS_ASSIGN_OR_RETURN(const v1::Input input, TakeImage(request, *request.mutable_file(), "file"));
  FS_ASSIGN_OR_RETURN(FoundFaces found, LocateFaces(context, InputKind::kPhoto, input));
  formatter.EndDetection();
  std::vector<ProbeFace> probes;
  for (FoundFace& face : found.faces) {
    if (formatter.IsAtLimit(probes.size())) break;
    probes.push_back({std::move(face), {}, found.image_size});
  }
  if (formatter.includes_embedding()) ProjectProbes(context, probes);
  Json faces = Json::array();
  for (const ProbeFace& probe : probes) {
    FS_ASSIGN_OR_RETURN(
        faces.emplace_back(),
        formatter.FormatFace(*probe.face, probe.projection.weights, context.response_budget));
  }
  return formatter.FormatResult(std::move(faces));
}

absl::StatusOr<Response> VerifyStoredFace(const Context& context, Request& request) {
  FaceFormatter formatter(context, request);
  FS_ASSIGN_OR_RETURN(const v1::Input input, TakeImage(request, *request.mutable_file(), "file"));
  FS_ASSIGN_OR_RETURN(const v1::GetFaceRequest lookup, MakeFaceLookup(context, request));
  FS_ASSIGN_OR_RETURN(const v1::Face stored, app::GetFace(context, lookup));
  if (stored.weights().model_id() != context.snapshot->model->id()) {
    return Error(v1::SERVER_UNAVAILABLE, "the model changed during the call; try again");
  }
  FS_ASSIGN_OR_RETURN(const SubjectRef subject, FindSubject(*context.snapshot, context.principal,
                                                            lookup.gallery(), stored.subject()));
  const std::span reference(stored.weights().values().data(), stored.weights().values_size());
  FS_ASSIGN_OR_RETURN(Json faces, CompareFaces(context, input, reference,
                                               /*may_match=*/!subject.entry->learned, formatter));
  for (Json& face : faces) face["subject"] = stored.subject();
  return formatter.FormatResult(std::move(faces));
}

absl::StatusOr<Response> VerifyImages(const Context& context, Request& request) {
  FaceFormatter source_formatter(context, request);
  FS_ASSIGN_OR_RETURN(const v1::Input source,
                      TakeImage(request, *request.mutable_source_image(), "source_image"));
  FS_ASSIGN_OR_RETURN(const v1::Input target,
                      TakeImage(request, *request.mutable_target_image(), "target_image"));
  const auto sources = ReadFaces(context, source, source_formatter);
  FS_RETURN_IF_ERROR(Annotate(sources.status(), "source_image"));
  if (sources->size() > 1) return Error(v1::SEVERAL_FACES, "source_image has several faces");
  const std::vector<float>& reference = sources->front().projection.weights;
  Json verification;
  FS_ASSIGN_OR_RETURN(
      verification["source_image_face"],
      source_formatter.FormatFace(*sources->front().face, reference, context.response_budget));

  FaceFormatter formatter(context, request);
  auto matches = CompareFaces(context, target, reference, /*may_match=*/true, formatter);
  FS_RETURN_IF_ERROR(Annotate(matches.status(), "target_image"));
  verification["face_matches"] = *std::move(matches);
  formatter.AddVersions(verification);
  return formatter.FormatResult(Json::array({std::move(verification)}));
}

}  // namespace facespace::compreface
