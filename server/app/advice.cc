#include "server/app/advice.h"

#include <utility>

#include "core/locate/quality.h"

namespace facespace {
namespace {

std::pair<v1::Problem, const char*> DescribeIssue(QualityIssue issue) {
  switch (issue) {
    case QualityIssue::kTooSmall:
      return {v1::PROBLEM_TOO_SMALL, "the face is too small: move closer or send a larger picture"};
    case QualityIssue::kBlurred:
      return {v1::PROBLEM_BLURRED, "the face is blurred: hold the camera still and focus on it"};
    case QualityIssue::kDark:
      return {v1::PROBLEM_DARK, "the face is dark: add light from the front"};
    case QualityIssue::kTurnedAway:
      return {v1::PROBLEM_TURNED_AWAY, "the head is turned away: look at the camera"};
    case QualityIssue::kCutOff:
      return {v1::PROBLEM_CUT_OFF, "the face is cut off: get the whole head into the picture"};
  }
  std::unreachable();
}

}  // namespace

v1::Advice& AddAdvice(v1::Problem problem, std::string message, AdviceList& list) {
  v1::Advice& advice = *list.Add();
  advice.set_problem(problem);
  advice.set_message(std::move(message));
  return advice;
}

void AddQualityAdvice(const ProbeFace& probe, AdviceList& list) {
  if (!probe.face) return;
  for (const QualityIssue issue : AssessQuality(*probe.face, probe.image_size)) {
    const auto [problem, message] = DescribeIssue(issue);
    AddAdvice(problem, message, list);
  }
  if (probe.projection.is_occluded) {
    AddAdvice(v1::PROBLEM_COVERED, "the face is covered: take off any mask or sunglasses", list);
  }
}

void AddEnrollmentAdvice(const GalleryEntry& gallery, const EnrollmentWarnings& warnings,
                         AdviceList& list) {
  if (warnings.looks_like) {
    const std::string& name = gallery.subjects.Find(warnings.looks_like->subject)->name;
    const char* const remedy = warnings.unlike_own
                                   ? "check whether it belongs there"
                                   : "merge the two subjects if they are one person";
    AddAdvice(v1::PROBLEM_LOOKS_LIKE_ANOTHER_SUBJECT,
              Cat("the face looks like \"", name, "\": ", remedy), list)
        .set_subject(name);
  }
  if (warnings.unlike_own) {
    AddAdvice(v1::PROBLEM_UNLIKE_OWN_SUBJECT,
              "the face is unlike the subject's others: check that it is the same person", list);
  }
}

}  // namespace facespace
