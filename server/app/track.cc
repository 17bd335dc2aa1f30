// Track.

#include "core/gallery/track.h"

#include <chrono>
#include <cmath>

#include "proto/api/wire.h"
#include "server/app/event_requests.h"
#include "server/app/frame_probes.h"
#include "server/app/handlers.h"
#include "server/app/identify.h"
#include "server/app/names.h"
#include "server/events/camera_recorder.h"

namespace facespace::app {
namespace {

struct Tracks {
  FrameProbeReader frames;
  FaceTracker tracker;
  std::string model_id;  // The tracker's identities are valid for this model and gallery only.
  GalleryId gallery = 0;
  std::unique_ptr<events::CameraRecorder> recorder;  // Null unless the frames name a camera.
};

absl::Status SelectRecorder(const Context& context, const v1::TrackRequest& request,
                            GalleryId gallery, std::unique_ptr<events::CameraRecorder>& recorder) {
  FS_ASSIGN_OR_RETURN(std::string camera, ReadCameraName(request.camera()));
  if (recorder && (recorder->gallery() != gallery || recorder->camera() != camera))
    recorder.reset();
  if (camera.empty()) return absl::OkStatus();
  FS_RETURN_IF_ERROR(context.services.events.CheckBacklog());
  if (!recorder) {
    FS_ASSIGN_OR_RETURN(recorder, events::CameraRecorder::Open(context.services.events, gallery,
                                                               std::move(camera)));
  }
  return absl::OkStatus();
}

// `tracked` has an element for each probe of `work`.
void RecordFrame(const Context& context, const Identification& work,
                 std::span<const TrackedFace> tracked, events::RecordedFrame frame,
                 events::CameraRecorder& recorder) {
  std::vector<events::TrackSighting> sightings;
  for (size_t i = 0; i < tracked.size(); ++i) {
    const ProbeFace& probe = work.probes[i];
    events::TrackSighting& sighting = sightings.emplace_back(tracked[i].track_id);
    if (!IsFace(probe, work.rules.max_face_distance)) continue;
    sighting.face = &*probe.face;
    sighting.weights = probe.projection.weights;
    frame.image_size = probe.image_size;
    if (const auto& match = tracked[i].decision.match) {
      sighting.subject = match->subject;
      sighting.score = match->score;
    }
  }
  frame.sightings = sightings;
  recorder.AddFrame(*context.snapshot, frame);
}

absl::StatusOr<double> ReadFrameTime(const v1::TrackRequest& request) {
  if (!request.has_time_seconds()) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch();
    return std::chrono::duration<double>(now).count();
  }
  if (std::isfinite(request.time_seconds())) return request.time_seconds();
  return Error(v1::INVALID_REQUEST, "time_seconds must be finite");
}

absl::Status ProcessFrame(const Context& context, const v1::TrackRequest& request,
                          GalleryId gallery, Rules rules, Tracks& tracks,
                          v1::TrackResponse& response) {
  FS_ASSIGN_OR_RETURN(const double time_seconds, ReadFrameTime(request));
  FS_ASSIGN_OR_RETURN(std::vector<ProbeFace> probes,
                      tracks.frames.ReadFrame(context, request, time_seconds));
  const GalleryEntry& entry = *context.snapshot->galleries.Find(gallery);
  rules.criteria = RestrictToMembers(entry, std::move(rules.criteria));
  Identification work{gallery, &entry, std::move(rules), std::move(probes)};

  if (tracks.gallery != gallery || tracks.model_id != response.model_id()) {
    tracks.tracker.ResetIdentities();
  }
  tracks.gallery = gallery;
  tracks.model_id = response.model_id();
  std::vector<ObservedFace> faces;
  faces.reserve(work.probes.size());
  for (const ProbeFace& probe : work.probes) {
    ObservedFace& face = faces.emplace_back(probe.face->box);
    if (IsFace(probe, work.rules.max_face_distance)) face.weights = probe.projection.weights;
  }
  std::vector<TrackedFace> tracked =
      tracks.tracker.Update(*entry.index, faces, work.rules.criteria, time_seconds);
  if (tracks.recorder) {
    RecordFrame(context, work, tracked,
                {.time_seconds = time_seconds, .has_stream_time = request.has_time_seconds()},
                *tracks.recorder);
  }
  for (size_t i = 0; i < tracked.size(); ++i) {
    if (tracked[i].decision.match) tracks.frames.MarkNamed(i);
    work.decisions.push_back(std::move(tracked[i].decision));
  }

  FS_ASSIGN_OR_RETURN(auto answer, AnswerIdentify(context, work, {}));
  response.mutable_faces()->Swap(answer.response.mutable_faces());
  for (int i = 0; i < response.faces_size(); ++i) {
    response.mutable_faces(i)->set_track_id(tracked[i].track_id);
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::TrackResponse> TrackFrame(const Context& context,
                                             const v1::TrackRequest& request, Tracks& tracks) {
  const Snapshot& snapshot = *context.snapshot;
  FS_ASSIGN_OR_RETURN(const GalleryId id,
                      FindGallery(snapshot, context.principal, request.gallery()));
  FS_ASSIGN_OR_RETURN(Rules rules,
                      ReadRules(context.principal, request.thresholds(), kDefaultIdentifyRate));
  FS_RETURN_IF_ERROR(SelectRecorder(context, request, id, tracks.recorder));
  v1::TrackResponse response;
  response.set_frame(request.frame());
  response.set_model_id(snapshot.model->id());
  response.set_revision(snapshot.head.revision());
  const absl::Status status =
      ProcessFrame(context, request, id, std::move(rules), tracks, response);
  if (status.ok()) return response;
  FS_RETURN_IF_ERROR(context.cancellation.Check());
  if (tracks.recorder) tracks.recorder->AddFailedFrame(status);
  *response.mutable_error() = ToItemError(status);
  return response;
}

}  // namespace

StatefulHandler<v1::TrackRequest, v1::TrackResponse> MakeTrackHandler() {
  return [tracks = std::make_shared<Tracks>()](const Context& context,
                                               const v1::TrackRequest& request) {
    return TrackFrame(context, request, *tracks);
  };
}

}  // namespace facespace::app
