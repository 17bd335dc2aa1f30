#include "core/gallery/subject_search.h"

#include <algorithm>
#include <functional>

namespace facespace {
namespace {

constexpr size_t kMaxMatchingSubjects = 1000;

}  // namespace

bool IsMatchingNeighbor(const MatchDecider& decider, std::span<const Neighbor> neighbors,
                        size_t subject_count, double rate) {
  const std::span<const Neighbor> nearest =
      neighbors.first(std::min(neighbors.size(), MatchDecider::kNeighborCount));
  return nearest[0].distance <= decider.Identify(nearest, subject_count, rate).threshold ||
         decider.Verify(nearest[0], {}, rate / static_cast<double>(subject_count)).match_count > 0;
}

size_t CountMatchingNeighbors(const MatchDecider& decider, std::span<const Neighbor> neighbors,
                              size_t max_count, size_t subject_count, double rate) {
  size_t count = std::min(neighbors.size(), max_count);
  while (count > 0 && !IsMatchingNeighbor(decider, neighbors.subspan(count - 1),
                                          subject_count - (count - 1), rate))
    --count;
  return count;
}

std::vector<SubjectId> FindMatchingSubjects(const Gallery& gallery, std::span<const float> weights,
                                            const Criteria& criteria) {
  const Index& index = gallery.index();
  std::vector<SubjectId> subjects;
  if (criteria.max_distance) {
    for (const Hit& hit : index.Search(weights, {kMaxMatchingSubjects, *criteria.max_distance})) {
      subjects.push_back(hit.subject);
    }
    return subjects;
  }

  struct ScoredSubject {
    SubjectId subject;
    Neighbor neighbor;
    double score;
  };
  const MatchDecider& decider = gallery.decider();
  const FaceView probe = ViewProbe(decider.calibration(), weights);
  std::vector<ScoredSubject> nearest;
  for (const Hit& hit :
       index.Search(weights, {.top_k = kMaxMatchingSubjects + MatchDecider::kNeighborCount})) {
    const Neighbor neighbor = MeasureNeighbor(decider.calibration(), probe, index, hit);
    nearest.push_back({hit.subject, neighbor, decider.NormalizeScore(neighbor)});
  }
  std::ranges::stable_sort(nearest, std::greater(), &ScoredSubject::score);
  std::vector<Neighbor> neighbors(nearest.size());
  std::ranges::transform(nearest, neighbors.begin(), &ScoredSubject::neighbor);
  subjects.resize(CountMatchingNeighbors(decider, neighbors, kMaxMatchingSubjects,
                                         gallery.subject_count(), criteria.false_match_rate));
  for (size_t i = 0; i < subjects.size(); ++i) subjects[i] = nearest[i].subject;
  return subjects;
}

}  // namespace facespace
