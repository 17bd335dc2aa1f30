// Converts thresholds from requests and decisions to responses, limited by the caller's role.

#ifndef FACESPACE_SERVER_APP_VERDICT_H_
#define FACESPACE_SERVER_APP_VERDICT_H_

#include <optional>

#include "absl/status/statusor.h"
#include "facespace/v1/recognition.pb.h"
#include "server/app/context.h"
#include "server/app/probe.h"

namespace facespace {

inline constexpr double kDefaultIdentifyRate = 0.01;
inline constexpr double kDefaultVerifyRate = 0.001;

struct Rules {
  Criteria criteria;
  std::optional<float> max_face_distance;
};

absl::StatusOr<Rules> ReadRules(const Principal& principal, const v1::Thresholds& thresholds,
                                double default_rate);

// Rounds `score` for a recognise key, which could otherwise reconstruct a face by hill climbing.
float RoundScoreForRole(const Principal& principal, float score);

void DescribeCandidate(const GalleryEntry& gallery, const Candidate& candidate, v1::Candidate& out);

// Sets the verdict of `face`, and the related fields, from a search of `gallery`'s members.
void DescribeDecision(const Principal& principal, const GalleryEntry& gallery,
                      const Decision& decision, v1::IdentifiedFace& face);

// As DescribeDecision, with the probe's box, and no match for what is not a face.
void DescribeFace(const Principal& principal, const GalleryEntry& gallery, const ProbeFace& probe,
                  const Rules& rules, Decision decision, v1::IdentifiedFace& face);

// Return `criteria` restricted to the subjects that are not learned, or to those that are. The
// results refer to `gallery`.
Criteria RestrictToMembers(const GalleryEntry& gallery, Criteria criteria);
Criteria RestrictToLearned(const GalleryEntry& gallery, Criteria criteria);

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_VERDICT_H_
