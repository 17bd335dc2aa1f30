#include "server/events/camera_recorder.h"

#include <algorithm>
#include <cmath>
#include <random>
#include <utility>
#include <vector>

#include "core/base/unicode.h"
#include "core/locate/quality.h"
#include "core/locate/tracker.h"
#include "proto/errors.h"

namespace facespace::events {
namespace {

// A track without a match counts as unknown this long after its first frame without a quality
// issue, or after its first frame of any quality.
constexpr double kGoodFrameDelaySeconds = 0.6;
constexpr double kAnyFrameDelaySeconds = 3;

// After this long without a frame, tracks count as unknown, and then as ended. An event whose track
// continues after all is reopened.
constexpr int64_t kSilentVerdictUs = 600'000;
constexpr int64_t kSilentEndUs = 3 * kMicrosecondsPerSecond;

constexpr int64_t kReportIntervalUs = 5 * kMicrosecondsPerSecond;

// A larger face adds no detail to a crop.
constexpr float kFullDetailWidthPx = 128;
// A crop replaces the best one only if its quality is higher by this.
constexpr float kMinQualityGain = 0.02F;

// Positive if the face has no quality issue.
float RateFrame(const FoundFace& face, Size image_size) {
  const float detail = std::min(static_cast<float>(face.box.width) / kFullDetailWidthPx, 1.0F);
  return detail * face.confidence - static_cast<float>(AssessQuality(face, image_size).size());
}

uint64_t GenerateStreamToken() {
  std::random_device device;
  return std::uniform_int_distribution<uint64_t>(1)(device);
}

}  // namespace

absl::StatusOr<std::unique_ptr<CameraRecorder>> CameraRecorder::Open(EventLog& log,
                                                                     GalleryId gallery,
                                                                     std::string camera) {
  std::vector<CameraRecord> cameras;
  FS_RETURN_IF_ERROR(log.Read([&](EventTables& tables) { cameras = tables.ReadCameras(gallery); }));
  if (cameras.size() >= kMaxCamerasPerGallery &&
      !std::ranges::contains(cameras, camera, &CameraRecord::name)) {
    return Error(v1::LIMIT_EXCEEDED, "a gallery can have ", kMaxCamerasPerGallery,
                 " cameras; delete one with `facespace camera delete`");
  }
  return std::make_unique<CameraRecorder>(log, gallery, std::move(camera));
}

CameraRecorder::CameraRecorder(EventLog& log, GalleryId gallery, std::string camera)
    : log_(log), camera_{gallery, std::move(camera)}, stream_token_(GenerateStreamToken()) {
  last_frame_time_us_ = report_time_us_ = GetTimeMicroseconds();
  SubmitStatus(report_time_us_, /*is_connected=*/true);
  timer_.emplace(log_.timers(), [this] { OnTimer(); });
}

CameraRecorder::~CameraRecorder() {
  timer_.reset();
  for (auto& [id, track] : tracks_) EndTrack(track);
  SubmitStatus(GetTimeMicroseconds(), /*is_connected=*/false);
}

void CameraRecorder::AddFrame(const Snapshot& snapshot, const RecordedFrame& frame) {
  const std::lock_guard lock(mutex_);
  CountFrame("");
  for (const TrackSighting& sighting : frame.sightings) AddSighting(snapshot, frame, sighting);
  // The tracker bounds its idle tracks too, so a stream whose time stands still cannot fill this.
  const size_t max_track_count = frame.sightings.size() + 2 * Tracker::kMaxIdleTracks;
  for (auto entry = tracks_.begin(); entry != tracks_.end();) {
    auto& [id, track] = *entry;
    const bool is_evicted = tracks_.size() > max_track_count &&
                            !std::ranges::contains(frame.sightings, id, &TrackSighting::track_id);
    if (is_evicted ||
        std::abs(frame.time_seconds - track.last_seconds) > Tracker::kTimeoutSeconds) {
      EndTrack(track);
      entry = tracks_.erase(entry);
      continue;
    }
    if (!track.is_submitted && frame.time_seconds >= track.verdict_due_seconds) {
      SubmitTrack(track, Durability::kRetried);
    }
    ++entry;
  }
}

void CameraRecorder::AddFailedFrame(const absl::Status& status) {
  const std::lock_guard lock(mutex_);
  // The message may quote the frame, and a record with invalid UTF-8 could not be read back.
  CountFrame(EscapeForTerminal(FromAbsl(status.message())));
}

void CameraRecorder::CountFrame(std::string error) {
  last_frame_time_us_ = GetTimeMicroseconds();
  ++frames_since_report_;
  error_ = std::move(error);
}

void CameraRecorder::AddSighting(const Snapshot& snapshot, const RecordedFrame& frame,
                                 const TrackSighting& sighting) {
  OpenTrack& track = tracks_[sighting.track_id];
  TrackUpdate& update = track.update;
  // One event never has two names. The old one may also have been merged into the new one.
  if (sighting.subject != 0 && sighting.subject != update.subject &&
      snapshot.FindSubject(camera_.gallery, update.subject) != nullptr) {
    EndTrack(track);
    track = {};
  }
  if (update.start_time_us == 0) {
    update.start_time_us = last_frame_time_us_;
    if (frame.has_stream_time) update.start_stream_seconds = frame.time_seconds;
    track.verdict_due_seconds = frame.time_seconds + kAnyFrameDelaySeconds;
  }
  update.end_time_us = last_frame_time_us_;
  if (frame.has_stream_time) update.end_stream_seconds = frame.time_seconds;
  track.last_seconds = frame.time_seconds;

  const bool is_first_match = sighting.subject != 0 && update.subject == 0;
  if (sighting.subject != 0) {
    update.subject = sighting.subject;
    update.score = is_first_match ? sighting.score : std::max(update.score, sighting.score);
  }
  // The crop of a match comes from a frame that had the name.
  if (sighting.face != nullptr && sighting.subject == update.subject) {
    const float quality = RateFrame(*sighting.face, frame.image_size);
    if (quality > 0) {
      track.verdict_due_seconds =
          std::min(track.verdict_due_seconds, frame.time_seconds + kGoodFrameDelaySeconds);
    }
    if (is_first_match || !track.best_quality || quality > *track.best_quality + kMinQualityGain) {
      track.best_quality = quality;
      update.best_frame = std::make_shared<const BestFrame>(
          BestFrame{sighting.face->crop, sighting.face->box, quality, snapshot.model->id(),
                    std::vector(sighting.weights.begin(), sighting.weights.end())});
    }
  }
  if (std::exchange(update.has_ended, false) || is_first_match) {
    SubmitTrack(track, Durability::kRetried);
  }
}

void CameraRecorder::SubmitTrack(OpenTrack& track, Durability durability) {
  if (!track.best_quality) return;
  track.is_submitted = true;
  TrackUpdate update = track.update;
  // Only a write that cannot be dropped takes the best frame along.
  (durability == Durability::kRetried ? track.update : update).best_frame.reset();
  const auto count_event = [&metrics = log_.metrics(), link = update.link,
                            verdict = update.subject != 0
                                          ? v1::VERDICT_MATCH
                                          : v1::VERDICT_UNKNOWN](const absl::Status& status) {
    if (status.ok() && link->id != 0 && !std::exchange(link->is_committed, true)) {
      metrics.CountEvent(verdict);
    }
  };
  log_.Submit(
      [camera = camera_, update = std::move(update)](EventTransaction& transaction) {
        WriteTrack(transaction, camera, update);
        return absl::OkStatus();
      },
      durability, count_event);
}

void CameraRecorder::EndTrack(OpenTrack& track) {
  if (!std::exchange(track.update.has_ended, true)) SubmitTrack(track, Durability::kRetried);
}

void CameraRecorder::SubmitStatus(int64_t now_us, bool is_connected) {
  CameraRecord status;
  status.set_stream_token(stream_token_);
  status.set_report_time_us(now_us);
  status.set_last_frame_time_us(last_frame_time_us_);
  status.set_error(error_);
  if (is_connected && now_us > report_time_us_) {
    status.set_frames_per_second(static_cast<float>(frames_since_report_ * kMicrosecondsPerSecond) /
                                 static_cast<float>(now_us - report_time_us_));
  }
  report_time_us_ = now_us;
  frames_since_report_ = 0;
  log_.Submit(
      [camera = camera_, status = std::move(status), is_connected](EventTransaction& transaction) {
        WriteCameraStatus(transaction, camera, status, is_connected);
        return absl::OkStatus();
      },
      is_connected ? Durability::kBestEffort : Durability::kRetried);
}

void CameraRecorder::OnTimer() {
  const std::lock_guard lock(mutex_);
  const int64_t now_us = GetTimeMicroseconds();
  const int64_t silence_us = now_us - last_frame_time_us_;
  const bool is_report_due = std::abs(now_us - report_time_us_) >= kReportIntervalUs;
  for (auto& [id, track] : tracks_) {
    if (silence_us >= kSilentEndUs) {
      EndTrack(track);
    } else if (!track.is_submitted) {
      if (silence_us >= kSilentVerdictUs) SubmitTrack(track, Durability::kRetried);
    } else if (is_report_due && !track.update.has_ended) {
      SubmitTrack(track, Durability::kBestEffort);
    }
  }
  if (is_report_due) SubmitStatus(now_us, /*is_connected=*/true);
}

}  // namespace facespace::events
