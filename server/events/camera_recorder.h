// Turns the tracks of one stream from a named camera into events.

#ifndef FACESPACE_SERVER_EVENTS_CAMERA_RECORDER_H_
#define FACESPACE_SERVER_EVENTS_CAMERA_RECORDER_H_

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>

#include "core/locate/find_faces.h"
#include "server/events/event_log.h"
#include "server/events/event_writes.h"

namespace facespace::events {

inline constexpr size_t kMaxCamerasPerGallery = 256;

// A track in one frame.
struct TrackSighting {
  int64_t track_id = 0;
  SubjectId subject = 0;  // 0 without a match.
  float score = 0;
  // Null if the model rejects the crop as not a face, or if it was not projected.
  const FoundFace* face = nullptr;
  std::span<const float> weights{};  // Of `face`.
};

struct RecordedFrame {
  std::span<const TrackSighting> sightings{};
  Size image_size{};
  double time_seconds = 0;       // The tracker's.
  bool has_stream_time = false;  // The camera sent `time_seconds`.
};

// A match is stored at once. An unknown face first gets a moment to match. If frames stop, a timer
// stores what is known, and later ends the events. Nothing here waits for the store. Thread-safe.
class CameraRecorder {
 public:
  // Fails with LIMIT_EXCEEDED if `camera` is new and the gallery has no room for it.
  static absl::StatusOr<std::unique_ptr<CameraRecorder>> Open(EventLog& log, GalleryId gallery,
                                                              std::string camera);

  CameraRecorder(EventLog& log, GalleryId gallery, std::string camera);
  // Queues the end of the open events. EventLog::Flush waits for that.
  ~CameraRecorder();

  GalleryId gallery() const { return camera_.gallery; }
  const std::string& camera() const { return camera_.name; }

  // `snapshot` is the one that `frame` was decided under.
  void AddFrame(const Snapshot& snapshot, const RecordedFrame& frame);
  void AddFailedFrame(const absl::Status& status);

 private:
  struct OpenTrack {
    TrackUpdate update;                 // `best_frame` is set until it has been submitted.
    std::optional<float> best_quality;  // Absent until a frame was a face.
    double last_seconds = 0;
    double verdict_due_seconds = 0;  // When the track counts as unknown.
    bool is_submitted = false;
  };

  void AddSighting(const Snapshot& snapshot, const RecordedFrame& frame,
                   const TrackSighting& sighting);
  void SubmitTrack(OpenTrack& track, Durability durability);
  void EndTrack(OpenTrack& track);
  void SubmitStatus(int64_t now_us, bool is_connected);
  void CountFrame(std::string error);
  void OnTimer();

  EventLog& log_;
  const CameraName camera_;
  const uint64_t stream_token_;

  std::mutex mutex_;
  std::map<int64_t, OpenTrack> tracks_;
  int64_t last_frame_time_us_ = 0;
  int64_t report_time_us_ = 0;
  int64_t frames_since_report_ = 0;
  std::string error_;
  std::optional<CallbackList::Registration> timer_;
};

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_CAMERA_RECORDER_H_
