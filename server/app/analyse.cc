// The handlers that use no gallery: FaceScore, Detect, Project and Reconstruct.

#include <limits>

#include "core/image/codec.h"
#include "server/app/advice.h"
#include "server/app/handlers.h"
#include "server/app/probe.h"

namespace facespace::app {

absl::StatusOr<v1::FaceScoreResponse> FaceScore(const Context& context,
                                                const v1::FaceScoreRequest& request) {
  const Model& model = *context.snapshot->model;
  if (model.face_spaces().empty()) {
    return Error(v1::MODEL_UNSUITABLE, "the active model has no face space, so it gives no score");
  }
  if (request.input().has_weights()) {
    return Error(v1::INVALID_REQUEST, "a face score needs an image, not weights");
  }
  FS_ASSIGN_OR_RETURN(const auto max_face_distance, ReadMaxFaceDistance(request));
  FS_ASSIGN_OR_RETURN(const std::vector<ProbeFace> probes, ReadProbes(context, request.input()));
  v1::FaceScoreResponse response;
  for (const ProbeFace& probe : probes) {
    const FaceSpaceFit& fit = *probe.projection.fit;
    v1::ScoredFace& face = *response.add_faces();
    *face.mutable_box() = ToProto(probe.face->box);
    face.set_verdict(IsFace(probe, max_face_distance) ? v1::VERDICT_UNKNOWN
                                                      : v1::VERDICT_NOT_A_FACE);
    face.set_score(fit.score);
    face.set_distance_from_face_space(fit.distance_from_face_space);
    face.set_distance_in_face_space(fit.distance_in_face_space);
    face.set_mean_squared_error(fit.mean_squared_error);
    face.set_log_likelihood(fit.log_likelihood);
    AddQualityAdvice(probe, *face.mutable_reasons());
  }
  response.set_threshold(max_face_distance.value_or(model.max_face_distance()));
  response.set_model_id(model.id());
  return response;
}

absl::StatusOr<v1::DetectResponse> Detect(const Context& context,
                                          const v1::DetectRequest& request) {
  FS_ASSIGN_OR_RETURN(const FoundFaces found,
                      LocateFaces(context, InputKind::kPhoto, request.input()));
  v1::DetectResponse response;
  response.set_width(found.image_size.width);
  response.set_height(found.image_size.height);
  for (const FoundFace& face : found.faces) {
    v1::DetectedFace& out = *response.add_faces();
    *out.mutable_box() = ToProto(face.box);
    out.set_confidence(face.confidence);
    if (!face.landmarks) continue;
    for (const Point& landmark : *face.landmarks) {
      v1::Point& point = *out.add_landmarks();
      point.set_x(landmark.x);
      point.set_y(landmark.y);
    }
  }
  return response;
}

absl::StatusOr<v1::ProjectResponse> Project(const Context& context,
                                            const v1::ProjectRequest& request) {
  FS_ASSIGN_OR_RETURN(const ProbeFace probe,
                      ReadProbe(context, request.input(), FaceChoice::kLargest));
  const std::vector<float>& weights = probe.projection.weights;
  v1::ProjectResponse response;
  response.mutable_weights()->set_model_id(context.snapshot->model->id());
  response.mutable_weights()->mutable_values()->Assign(weights.begin(), weights.end());
  if (probe.face) *response.mutable_box() = ToProto(probe.face->box);
  return response;
}

absl::StatusOr<v1::ReconstructResponse> Reconstruct(const Context& context,
                                                    const v1::ReconstructRequest& request) {
  const Model& model = *context.snapshot->model;
  if (request.components() < 0)
    return Error(v1::INVALID_REQUEST, "components must not be negative");
  const int components =
      request.has_components() ? request.components() : std::numeric_limits<int>::max();
  FS_ASSIGN_OR_RETURN(FoundFaces found, LocateFaces(context, model.input_kind(), request.input()));
  FS_ASSIGN_OR_RETURN(const FoundFace face, ChooseFace(std::move(found), FaceChoice::kLargest));
  FS_ASSIGN_OR_RETURN(const Reconstruction result, model.Reconstruct(face.crop, components));
  v1::ReconstructResponse response;
  response.set_face(EncodePng(result.face));
  response.set_reconstruction(EncodePng(result.reconstruction));
  response.set_residual(EncodePng(result.residual));
  response.set_components(result.components);
  response.set_mean_squared_error(result.mean_squared_error);
  *response.mutable_box() = ToProto(face.box);
  response.set_model_id(model.id());
  return response;
}

}  // namespace facespace::app
