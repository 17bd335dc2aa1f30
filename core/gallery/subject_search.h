// Identification in a gallery that may hold one person as several subjects.

#ifndef FACESPACE_CORE_GALLERY_SUBJECT_SEARCH_H_
#define FACESPACE_CORE_GALLERY_SUBJECT_SEARCH_H_

#include <span>
#include <vector>

#include "core/gallery/gallery.h"
#include "core/gallery/match_decider.h"

namespace facespace {

// Whether `neighbors[0]` matches when those after it are the runners-up among `subject_count`. A
// neighbour who passes Verify at rate / subject_count matches too, whatever the runners-up, since
// they may all be the same person.
bool IsMatchingNeighbor(const MatchDecider& decider, std::span<const Neighbor> neighbors,
                        size_t subject_count, double rate);

// Takes `neighbors` by descending normalised score, and returns the largest k up to `max_count` for
// which the kth would match if those before it were not enrolled. Among impostors, so wide a gap at
// rank k has a probability of about rate^k, so testing every rank adds little to the rate.
size_t CountMatchingNeighbors(const MatchDecider& decider, std::span<const Neighbor> neighbors,
                              size_t max_count, size_t subject_count, double rate);

// Returns every subject who is the person of `weights`, most similar first, from among the nearest
// 1,000. `criteria.false_match_rate` is the probability that the result includes another person.
// Of the other criteria, only `max_distance` applies.
std::vector<SubjectId> FindMatchingSubjects(const Gallery& gallery, std::span<const float> weights,
                                            const Criteria& criteria);

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_SUBJECT_SEARCH_H_
