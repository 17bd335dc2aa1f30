#include "server/events/event_writes.h"

#include <algorithm>

namespace facespace::events {
namespace {

CameraRecord FindOrAddCamera(EventTransaction& transaction, const CameraName& camera) {
  if (auto stored = transaction.tables.FindCamera(camera.gallery, camera.name)) return *stored;
  CameraRecord record;
  record.set_id(transaction.TakeOtherId());
  record.set_gallery(camera.gallery);
  record.set_name(camera.name);
  record.set_report_time_us(transaction.now_us);
  transaction.tables.Put(record);
  return record;
}

EventRow MakeEvent(EventTransaction& transaction, const CameraName& camera, int64_t start_time_us) {
  EventRow event;
  event.id = start_time_us;
  while (transaction.tables.ReadEvent(event.id)) ++event.id;
  event.gallery = camera.gallery;
  event.camera = FindOrAddCamera(transaction, camera).id();
  return event;
}

void WriteBestFrame(EventTables& tables, const BestFrame& frame, bool keeps_crop, EventRow& event) {
  FaceBox& box = *event.details.mutable_box();
  box.set_x(frame.box.x);
  box.set_y(frame.box.y);
  box.set_width(frame.box.width);
  box.set_height(frame.box.height);
  event.details.set_quality(frame.quality);
  if (!keeps_crop) return;
  event.details.set_has_crop(true);
  tables.PutCrop(event.id, SerializeCrop(frame.crop));
  if (event.subject != 0) return;
  EventWeights weights;
  weights.set_model_id(frame.model_id);
  weights.mutable_values()->Assign(frame.weights.begin(), frame.weights.end());
  *weights.mutable_box() = box;
  tables.PutWeights(event.id, event.gallery, weights);
}

}  // namespace

void WriteTrack(EventTransaction& transaction, const CameraName& camera,
                const TrackUpdate& update) {
  EventTables& tables = transaction.tables;
  const GalleryEntry* const gallery = transaction.snapshot.galleries.Find(camera.gallery);
  std::optional<EventRow> stored = tables.ReadEvent(update.link->id);
  if (gallery == nullptr || (!stored && update.link->is_committed)) return;
  // A stored subject stays, since a merge or NameEvents may have set it.
  const bool gains_subject = update.subject != 0 && (!stored || stored->subject == 0);
  if (gains_subject && gallery->subjects.Find(update.subject) == nullptr) {
    if (stored) tables.DeleteEvent(stored->id);
    return;
  }

  EventRow event = stored ? *stored : MakeEvent(transaction, camera, update.start_time_us);
  update.link->id = event.id;
  if (!stored || gains_subject) {
    event.subject = update.subject;
    event.sequence = event.verdict_sequence = transaction.TakeSequence();
    if (stored) tables.DeleteWeights(event.id);
  }
  if (update.has_ended != event.has_ended()) {
    event.sequence = transaction.TakeSequence();
    event.end_sequence = update.has_ended ? event.sequence : 0;
  }
  EventDetails& details = event.details;
  details.set_end_time_us(std::max(update.end_time_us, event.id));
  if (update.subject != 0 && !details.is_named_manually()) details.set_score(update.score);
  if (update.start_stream_seconds) details.set_start_stream_seconds(*update.start_stream_seconds);
  if (update.end_stream_seconds) details.set_end_stream_seconds(*update.end_stream_seconds);
  if (update.best_frame && !details.is_dismissed()) {
    WriteBestFrame(tables, *update.best_frame, gallery->retention.keep_event_crops, event);
  }
  tables.Put(event);
}

void WriteCameraStatus(EventTransaction& transaction, const CameraName& camera, CameraRecord status,
                       bool is_connected) {
  if (transaction.snapshot.galleries.Find(camera.gallery) == nullptr) return;
  const CameraRecord stored = FindOrAddCamera(transaction, camera);
  if (!is_connected) {
    if (stored.stream_token() != status.stream_token()) return;
    status.clear_stream_token();
  }
  status.set_id(stored.id());
  status.set_gallery(stored.gallery());
  status.set_name(stored.name());
  transaction.tables.Put(status);
}

}  // namespace facespace::events
