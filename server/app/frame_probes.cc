#include "server/app/frame_probes.h"

#include <span>
#include <utility>

#include "proto/errors.h"

namespace facespace {

absl::StatusOr<std::vector<ProbeFace>> FrameProbeReader::ReadFrame(const Context& context,
                                                                   const v1::TrackRequest& request,
                                                                   double time_seconds) {
  if (request.unchanged()) {
    if (request.has_input()) {
      return Error(v1::INVALID_REQUEST, "a frame with `unchanged` must have no `input`");
    }
    if (!last_probes_) {
      return Error(v1::INVALID_REQUEST, "`unchanged` must follow a readable frame of at most ",
                   kMaxRepeatedFaces, " faces");
    }
    if (model_id_ == context.snapshot->model->id()) return *last_probes_;
    return Error(v1::MODEL_MISMATCH, "the model has changed; send the picture again");
  }
  last_probes_.reset();
  if (request.input().has_weights()) {
    return Error(v1::INVALID_REQUEST, "a frame is an image, not weights");
  }
  FS_ASSIGN_OR_RETURN(std::vector<ProbeFace> probes, LocateProbes(context, request.input()));
  ProjectFrame(context, probes, time_seconds);
  if (probes.size() <= kMaxRepeatedFaces) last_probes_ = probes;
  return probes;
}

void FrameProbeReader::ProjectFrame(const Context& context, std::vector<ProbeFace>& probes,
                                    double time_seconds) {
  const Model& model = *context.snapshot->model;
  if (std::exchange(model_id_, model.id()) != model.id()) cache_.Clear();
  std::vector<const FoundFace*> faces;
  faces.reserve(probes.size());
  for (const ProbeFace& probe : probes) faces.push_back(&*probe.face);
  std::vector<Projection> projections =
      cache_.ProjectFrame(faces, time_seconds, [&](std::span<const Crop* const> crops) {
        return context.services.metrics.Time(Stage::kProject,
                                             [&] { return model.ProjectEach(crops); });
      });
  for (size_t i = 0; i < probes.size(); ++i) probes[i].projection = std::move(projections[i]);
}

}  // namespace facespace
