#include "server/app/verdict.h"

#include <cmath>

#include "absl/strings/str_format.h"
#include "server/app/names.h"
#include "server/app/probe.h"

namespace facespace {
namespace {

Criteria RestrictByLearnedFlag(bool learned, const GalleryEntry& gallery, Criteria criteria) {
  if (!criteria.filter) {
    // The index leaves out the subjects without faces, who are never learned ones.
    criteria.filtered_count =
        learned ? gallery.learned_count : gallery.index->subject_count() - gallery.learned_count;
  }
  criteria.filter = [&gallery, learned, inner = std::move(criteria.filter)](SubjectId subject) {
    return gallery.subjects.Find(subject)->learned == learned && (!inner || inner(subject));
  };
  return criteria;
}

}  // namespace

absl::StatusOr<Rules> ReadRules(const Principal& principal, const v1::Thresholds& thresholds,
                                double default_rate) {
  Rules rules;
  FS_ASSIGN_OR_RETURN(rules.max_face_distance, ReadMaxFaceDistance(thresholds));
  rules.criteria.false_match_rate = default_rate;
  // Free choice of either threshold would reveal exact distances, by bisection.
  if (thresholds.has_false_match_rate()) {
    const double rate = thresholds.false_match_rate();
    if (std::isnan(rate) || rate <= 0 || rate >= 1) {
      return Error(v1::INVALID_REQUEST, "false_match_rate must be above 0 and below 1");
    }
    rules.criteria.false_match_rate =
        principal.Has(v1::ROLE_ENROL) ? rate : std::pow(10, std::floor(std::log10(rate)));
  }
  if (thresholds.has_max_distance()) {
    FS_RETURN_IF_ERROR(principal.Require(v1::ROLE_ENROL, "max_distance"));
    if (!(thresholds.max_distance() >= 0)) {
      return Error(v1::INVALID_REQUEST, "max_distance must be a non-negative number");
    }
    rules.criteria.max_distance = thresholds.max_distance();
  }
  return rules;
}

float RoundScoreForRole(const Principal& principal, float score) {
  if (principal.Has(v1::ROLE_ENROL)) return score;
  if (std::abs(score) < 1) return std::round(score * 100) / 100;
  return std::strtof(absl::StrFormat("%.1e", score).c_str(), nullptr);
}

void DescribeCandidate(const GalleryEntry& gallery, const Candidate& candidate,
                       v1::Candidate& out) {
  const SubjectEntry& subject = *gallery.subjects.Find(candidate.subject);
  out.set_subject(subject.name);
  out.set_score(candidate.score);
  out.set_distance(candidate.distance);
  out.set_face_id(candidate.face);
  CopyMetadata(subject, *out.mutable_metadata());
}

void DescribeDecision(const Principal& principal, const GalleryEntry& gallery,
                      const Decision& decision, v1::IdentifiedFace& face) {
  face.set_verdict(decision.match ? v1::VERDICT_MATCH : v1::VERDICT_UNKNOWN);
  if (decision.match) {
    face.set_subject(gallery.subjects.Find(decision.match->subject)->name);
    face.set_score(RoundScoreForRole(principal, decision.match->score));
  }
  if (!principal.Has(v1::ROLE_ENROL)) return;
  if (decision.match) face.set_distance(decision.match->distance);
  face.set_threshold(decision.threshold);
  for (const Candidate& candidate : decision.candidates) {
    DescribeCandidate(gallery, candidate, *face.add_candidates());
  }
  for (const SubjectId subject : decision.ambiguous) {
    face.add_ambiguous_subjects(gallery.subjects.Find(subject)->name);
  }
}

void DescribeFace(const Principal& principal, const GalleryEntry& gallery, const ProbeFace& probe,
                  const Rules& rules, Decision decision, v1::IdentifiedFace& face) {
  const bool is_face = IsFace(probe, rules.max_face_distance);
  if (!is_face) {
    decision.match.reset();
    decision.ambiguous.clear();
  }
  if (probe.face) *face.mutable_box() = ToProto(probe.face->box);
  DescribeDecision(principal, gallery, decision, face);
  if (!is_face) face.set_verdict(v1::VERDICT_NOT_A_FACE);
}

Criteria RestrictToMembers(const GalleryEntry& gallery, Criteria criteria) {
  if (gallery.learned_count == 0) return criteria;
  return RestrictByLearnedFlag(false, gallery, std::move(criteria));
}

Criteria RestrictToLearned(const GalleryEntry& gallery, Criteria criteria) {
  return RestrictByLearnedFlag(true, gallery, std::move(criteria));
}

}  // namespace facespace
