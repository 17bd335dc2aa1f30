#include "core/gallery/track.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/gallery/match_decider.h"

namespace facespace {
namespace {

constexpr int64_t kFramesPerMatch = 4;
constexpr size_t kHistoryLength = 4;

// The fraction of other people who may continue a track. They never inherit its name.
constexpr double kContinuationRate = 0.03;

// The same for a face that matches a subject, and would wait for its name on an unnamed track.
constexpr double kStrictContinuationRate = 0.001;

}  // namespace

void FaceTracker::FrameHistory::Add(const FaceView& face) {
  if (frames_.size() == kHistoryLength) frames_.pop_front();
  frames_.push_back({{face.weights.begin(), face.weights.end()}, face.cohort_bias});
}

Neighbor FaceTracker::FrameHistory::Measure(const Calibration& calibration,
                                            const FaceView& probe) const {
  std::vector<FaceView> faces;
  float min_distance = HUGE_VALF;
  for (const Frame& frame : frames_) {
    faces.push_back({frame.weights, frame.cohort_bias});
    const float distance = MeasurePair(calibration.matching(), frame.weights, probe.weights);
    if (distance < min_distance) std::swap(faces.front(), faces.back());
    min_distance = std::min(min_distance, distance);
  }
  return MeasureNeighbor(calibration, probe, faces, min_distance);
}

bool FaceTracker::Track::CanContinue(const MatchDecider& decider, const FaceView& face,
                                     const Decision& decision) const {
  if (decision.match && subject != 0) return decision.match->subject == subject;
  if (!decider.is_calibrated()) return true;
  Neighbor neighbor = recent_frames.Measure(decider.calibration(), face);
  // The penalty would split the track of a covered or blurred face at every frame.
  neighbor.quality_penalty = 0;
  const double rate = decision.match ? kStrictContinuationRate : kContinuationRate;
  return decider.Verify(neighbor, {}, rate).match_count > 0;
}

void FaceTracker::Track::Update(const Gallery& gallery, const FaceView& face,
                                const Criteria& criteria, double time_seconds, Decision& decision) {
  ++frame_count;
  recent_frames.Add(face);
  if (decision.match) {
    MatchCount& matches = match_counts[decision.match->subject];
    matches.is_confirmed |= ++matches.count * kFramesPerMatch >= frame_count;
    if (matches.is_confirmed) {
      if (std::exchange(subject, decision.match->subject) != subject) matched_frames = {};
      last_match_seconds = time_seconds;
      matched_frames.Add(face);
    } else {
      decision.match.reset();
    }
    return;
  }
  if (subject == 0) return;
  const MatchDecider& decider = gallery.decider();
  const Neighbor neighbor = matched_frames.Measure(decider.calibration(), face);
  // This gives a name, so it has Identify's prior, and each frame is another attempt.
  const double rate = criteria.false_match_rate / kFramesPerMatch;
  if (decider.Identify({&neighbor, 1}, 1, rate).match_count == 0) return;
  decision.match = gallery.Verify(subject, face.weights, {.max_distance = HUGE_VALF}).match;
  decision.ambiguous.clear();
}

std::vector<TrackedFace> FaceTracker::Update(const Gallery& gallery,
                                             std::span<const ObservedFace> faces,
                                             const Criteria& criteria, double time_seconds) {
  for (auto& [id, track] : tracks_) {
    if (track.subject != 0 && (gallery.index().GetFaces(track.subject).empty() ||
                               (criteria.filter && !criteria.filter(track.subject)) ||
                               time_seconds - track.last_match_seconds > kNameTimeoutSeconds)) {
      track.subject = 0;
    }
  }
  Criteria frame_criteria = criteria;
  frame_criteria.false_match_rate /= kFramesPerMatch;
  std::vector<Box> boxes;
  std::vector<std::span<const float>> weights;
  std::vector<FaceView> views(faces.size());
  std::vector<Decision> decisions(faces.size());
  for (size_t i = 0; i < faces.size(); ++i) {
    boxes.push_back(faces[i].box);
    weights.push_back(faces[i].weights);
    if (weights[i].empty()) continue;
    views[i] = ViewProbe(gallery.decider().calibration(), weights[i]);
    decisions[i] = gallery.Identify(weights[i], frame_criteria);
  }
  gallery.ResolveSharedMatches(weights, decisions);

  const TrackedFrame frame = boxes_.Update(boxes, time_seconds, [&](int64_t track_id, size_t i) {
    const auto track = tracks_.find(track_id);
    return weights[i].empty() || track == tracks_.end() ||
           track->second.CanContinue(gallery.decider(), views[i], decisions[i]);
  });
  for (const int64_t track_id : frame.ended) tracks_.erase(track_id);
  for (size_t i = 0; i < faces.size(); ++i) {
    if (weights[i].empty()) continue;
    tracks_[frame.track_ids[i]].Update(gallery, views[i], frame_criteria, time_seconds,
                                       decisions[i]);
  }
  // Again, since a track may have carried its name to a face that did not match by itself.
  gallery.ResolveSharedMatches(weights, decisions);

  std::vector<TrackedFace> results(faces.size());
  for (size_t i = 0; i < faces.size(); ++i)
    results[i] = {frame.track_ids[i], std::move(decisions[i])};
  return results;
}

}  // namespace facespace
