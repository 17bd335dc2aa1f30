// Follows faces through a stream of frames, and keeps a steady verdict for each.

#ifndef FACESPACE_CORE_GALLERY_TRACK_H_
#define FACESPACE_CORE_GALLERY_TRACK_H_

#include <cstdint>
#include <deque>
#include <map>
#include <span>
#include <vector>

#include "core/gallery/gallery.h"
#include "core/gallery/neighbor.h"
#include "core/locate/tracker.h"

namespace facespace {

struct ObservedFace {
  Box box;
  std::span<const float> weights;  // Empty if the model rejects the crop as not a face.
};

struct TrackedFace {
  int64_t track_id = 0;
  Decision decision;  // The distance of a match is this frame's, and may exceed the threshold.
};

// Deciding each frame at the requested rate would name every impostor who stays long enough. Each
// frame is decided at a quarter of the rate instead, and a subject names the track after matching
// in a quarter of its frames so far. By the maximal ergodic inequality, an impostor's track of any
// length is then named with at most the requested probability, however its frames are correlated.
//
// A face continues a track only if both its position and its appearance agree. A frame reports the
// track's name only if it matches the subject, or matches the frames that did.
//
// One instance per stream. Not thread-safe.
class FaceTracker {
 public:
  // A name expires this long after the last frame that matched the subject.
  static constexpr double kNameTimeoutSeconds = 5;

  // Takes the next frame, and returns a result for each of `faces`. `gallery` may be a later
  // snapshot on each call.
  std::vector<TrackedFace> Update(const Gallery& gallery, std::span<const ObservedFace> faces,
                                  const Criteria& criteria, double time_seconds);

  // Forgets names and appearances, but keeps track ids. Required when the model or gallery changes.
  void ResetIdentities() { tracks_.clear(); }

 private:
  // The most recent frames of some kind.
  class FrameHistory {
   public:
    void Add(const FaceView& face);
    bool empty() const { return frames_.empty(); }
    Neighbor Measure(const Calibration& calibration, const FaceView& probe) const;

   private:
    struct Frame {
      std::vector<float> weights;
      float cohort_bias;
    };
    std::deque<Frame> frames_;
  };

  struct MatchCount {
    int64_t count = 0;
    bool is_confirmed = false;
  };

  struct Track {
    bool CanContinue(const MatchDecider& decider, const FaceView& face,
                     const Decision& decision) const;
    void Update(const Gallery& gallery, const FaceView& face, const Criteria& criteria,
                double time_seconds, Decision& decision);

    int64_t frame_count = 0;
    std::map<SubjectId, MatchCount> match_counts;
    SubjectId subject = 0;  // 0 while the track has no name.
    double last_match_seconds = 0;
    FrameHistory recent_frames;
    FrameHistory matched_frames;  // Those that matched `subject`.
  };

  Tracker boxes_;
  std::map<int64_t, Track> tracks_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_TRACK_H_
