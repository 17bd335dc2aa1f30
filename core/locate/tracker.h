// Associates face boxes across frames by position and size.

#ifndef FACESPACE_CORE_LOCATE_TRACKER_H_
#define FACESPACE_CORE_LOCATE_TRACKER_H_

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "core/image/grey_image.h"

namespace facespace {

struct TrackedFrame {
  std::vector<int64_t> track_ids;  // One per box, in order. Ids start at 1 and are never reused.
  std::vector<int64_t> ended;      // Tracks that no later box will continue.
};

// One instance per stream of frames. Not thread-safe.
class Tracker {
 public:
  // A track ends when it has had no box for longer than this.
  static constexpr double kTimeoutSeconds = 2;

  // Beyond this many tracks that have no box in the current frame, the oldest end early.
  static constexpr size_t kMaxIdleTracks = 256;

  using AssociationFilter = std::function<bool(int64_t track_id, size_t box_index)>;

  // Takes the boxes of the frame at `time_seconds`. Each box continues the track that best predicts
  // its position and size, within about one box width, among those that `filter` allows. Otherwise
  // it starts a track.
  TrackedFrame Update(std::span<const Box> boxes, double time_seconds,
                      const AssociationFilter& filter = {});

 private:
  struct Track {
    int64_t id = 0;
    Box box;  // The last one, at `time_seconds`.
    double time_seconds = 0;
    Point velocity{};  // In pixels per frame.
    int missed_frames = 0;
  };

  // Above 1, `box` cannot continue `track`.
  static float ComputeAssociationCost(const Track& track, const Box& box);
  void EndExpiredTracks(double time_seconds, std::vector<int64_t>& ended);

  int64_t next_id_ = 1;
  std::vector<Track> tracks_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_TRACKER_H_
