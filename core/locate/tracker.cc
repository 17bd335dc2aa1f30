#include "core/locate/tracker.h"

#include <algorithm>
#include <cmath>
#include <tuple>

namespace facespace {
namespace {

// Ranks a track that has lost its face behind one that was just seen at about the same position.
constexpr float kIdleTrackCost = 0.25F;

Point GetCenterDisplacement(const Box& from, const Box& to) {
  return {(to.x + to.width / 2.0F) - (from.x + from.width / 2.0F),
          (to.y + to.height / 2.0F) - (from.y + from.height / 2.0F)};
}

// The image border may clip the shorter side.
float GetLongerSide(const Box& box) { return std::max({box.width, box.height, 1}); }

}  // namespace

float Tracker::ComputeAssociationCost(const Track& track, const Box& box) {
  const Point displacement = GetCenterDisplacement(track.box, box);
  const float frame_count = track.missed_frames + 1;
  const float side = GetLongerSide(track.box);
  const float moving_error_px = std::hypot(displacement.x - frame_count * track.velocity.x,
                                           displacement.y - frame_count * track.velocity.y);
  const float stopped_error_px = std::hypot(displacement.x, displacement.y) + side / 4;
  return std::min(moving_error_px, stopped_error_px) / side +
         std::abs(std::log2(GetLongerSide(box) / side));
}

// A clock that jumps backwards also ends tracks.
void Tracker::EndExpiredTracks(double time_seconds, std::vector<int64_t>& ended) {
  std::ranges::stable_sort(tracks_, {}, &Track::missed_frames);
  size_t idle_count = 0;
  std::erase_if(tracks_, [&](const Track& track) {
    const bool has_ended = std::abs(time_seconds - track.time_seconds) > kTimeoutSeconds ||
                           (track.missed_frames > 0 && ++idle_count > kMaxIdleTracks);
    if (has_ended) ended.push_back(track.id);
    return has_ended;
  });
}

TrackedFrame Tracker::Update(std::span<const Box> boxes, double time_seconds,
                             const AssociationFilter& filter) {
  TrackedFrame frame{std::vector<int64_t>(boxes.size()), {}};
  EndExpiredTracks(time_seconds, frame.ended);

  std::vector<std::tuple<float, size_t, size_t>> candidates;
  for (size_t t = 0; t < tracks_.size(); ++t) {
    for (size_t b = 0; b < boxes.size(); ++b) {
      const float cost = ComputeAssociationCost(tracks_[t], boxes[b]);
      const float idle_cost = tracks_[t].missed_frames > 0 ? kIdleTrackCost : 0;
      if (cost <= 1) candidates.emplace_back(cost + idle_cost, t, b);
    }
  }
  std::ranges::sort(candidates);

  for (Track& track : tracks_) ++track.missed_frames;
  for (const auto& [cost, t, b] : candidates) {
    Track& track = tracks_[t];
    if (track.missed_frames == 0 || frame.track_ids[b] != 0) continue;
    if (filter && !filter(track.id, b)) continue;
    const Point displacement = GetCenterDisplacement(track.box, boxes[b]);
    const Point velocity{(track.velocity.x + displacement.x / track.missed_frames) / 2,
                         (track.velocity.y + displacement.y / track.missed_frames) / 2};
    track = {track.id, boxes[b], time_seconds, velocity};
    frame.track_ids[b] = track.id;
  }
  for (size_t b = 0; b < boxes.size(); ++b) {
    if (frame.track_ids[b] != 0) continue;
    frame.track_ids[b] = next_id_++;
    tracks_.push_back({frame.track_ids[b], boxes[b], time_seconds});
  }
  return frame;
}

}  // namespace facespace
