// The writes that a camera's stream makes. Each runs on the log's thread, and does nothing if the
// gallery has been deleted.

#ifndef FACESPACE_SERVER_EVENTS_EVENT_WRITES_H_
#define FACESPACE_SERVER_EVENTS_EVENT_WRITES_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/locate/crop.h"
#include "server/events/event_transaction.h"

namespace facespace::events {

struct CameraName {
  GalleryId gallery = 0;
  std::string name;
};

struct BestFrame {
  Crop crop;
  Box box;
  float quality = 0;
  std::string model_id;
  std::vector<float> weights;
};

// Ties the updates of one track to its event. Accessed only by the log's thread.
struct EventLink {
  int64_t id = 0;
  bool is_committed = false;  // If the event is then missing, it was erased and stays so.
};

// All that is known of a track so far.
struct TrackUpdate {
  std::shared_ptr<EventLink> link = std::make_shared<EventLink>();
  int64_t start_time_us = 0;
  int64_t end_time_us = 0;
  std::optional<double> start_stream_seconds;
  std::optional<double> end_stream_seconds;
  SubjectId subject = 0;
  float score = 0;
  bool has_ended = false;
  std::shared_ptr<const BestFrame> best_frame;  // Null keeps the stored one.
};

// Creates or updates the track's event. It is safe to repeat.
void WriteTrack(EventTransaction& transaction, const CameraName& camera, const TrackUpdate& update);

// Stores the fields of `status` from `stream_token` on. A stream that has ended leaves the status
// of a newer one alone.
void WriteCameraStatus(EventTransaction& transaction, const CameraName& camera, CameraRecord status,
                       bool is_connected);

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_EVENT_WRITES_H_
