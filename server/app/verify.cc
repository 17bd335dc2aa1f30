// Verify and Compare: verdicts on one pair.

#include <optional>

#include "server/app/advice.h"
#include "server/app/handlers.h"
#include "server/app/names.h"
#include "server/app/probe.h"
#include "server/app/verdict.h"

namespace facespace::app {
namespace {

// Returns the chosen or the largest face, or nothing for a photo without one.
absl::StatusOr<std::optional<ProbeFace>> ReadClaimant(const Context& context,
                                                      const v1::Input& input) {
  absl::StatusOr<ProbeFace> probe = ReadProbe(context, input, FaceChoice::kLargest);
  if (GetErrorReason(probe.status()) == v1::NO_FACE) return std::nullopt;
  FS_RETURN_IF_ERROR(probe.status());
  return *std::move(probe);
}

// Adds the problems of one input. Assessing an aligned image costs as much as deciding on it, so
// that is skipped on a match.
void ExplainInput(const v1::Input& input, const std::optional<ProbeFace>& probe, const Rules& rules,
                  v1::Verdict verdict, AdviceList& reasons) {
  if (!probe) {
    AddAdvice(v1::PROBLEM_NO_FACE, "no face was found in the photo", reasons);
    return;
  }
  if (!IsFace(*probe, rules.max_face_distance)) {
    AddAdvice(v1::PROBLEM_NO_FACE, "the image is not a face to this model", reasons);
  }
  if (probe->image_face_count > 1 && input.face() == v1::FACE_CHOICE_UNSPECIFIED) {
    AddAdvice(v1::PROBLEM_SEVERAL_FACES,
              Cat("the photo has ", probe->image_face_count,
                  " faces, and the largest was used: give a box to choose another"),
              reasons);
  }
  if (verdict != v1::VERDICT_MATCH || (probe->face && probe->face->landmarks)) {
    AddQualityAdvice(*probe, reasons);
  }
}

int GetFaceCount(const std::optional<ProbeFace>& probe) {
  return probe ? probe->image_face_count : 0;
}

template <typename Response>
void DescribePair(const Context& context, const Decision& decision, bool are_faces,
                  Response& response) {
  v1::Verdict verdict = decision.match ? v1::VERDICT_MATCH : v1::VERDICT_UNKNOWN;
  if (!are_faces) verdict = v1::VERDICT_NOT_A_FACE;
  context.services.metrics.CountVerdict(verdict);
  response.set_verdict(verdict);
  response.set_model_id(context.snapshot->model->id());
  if (decision.candidates.empty()) return;
  response.set_score(RoundScoreForRole(context.principal, decision.candidates.front().score));
  if (!context.principal.Has(v1::ROLE_ENROL)) return;
  response.set_distance(decision.candidates.front().distance);
  response.set_threshold(decision.threshold);
}

}  // namespace

absl::StatusOr<v1::VerifyResponse> Verify(const Context& context,
                                          const v1::VerifyRequest& request) {
  const Snapshot& snapshot = *context.snapshot;
  // A recognise key must not learn which names are enrolled. It gets the same response for an
  // absent subject as for a face that does not match.
  const bool may_list_subjects = context.principal.Has(v1::ROLE_ENROL);
  const absl::StatusOr<SubjectRef> subject =
      FindSubject(snapshot, context.principal, request.gallery(), request.subject());
  if (may_list_subjects || GetErrorReason(subject.status()) != v1::SUBJECT_NOT_FOUND) {
    FS_RETURN_IF_ERROR(subject.status());
  }
  FS_ASSIGN_OR_RETURN(const Rules rules,
                      ReadRules(context.principal, request.thresholds(), kDefaultVerifyRate));
  FS_ASSIGN_OR_RETURN(const std::optional<ProbeFace> probe, ReadClaimant(context, request.input()));

  Decision decision;
  if (probe && subject.ok()) {
    const Gallery& gallery = *snapshot.galleries.Find(subject->gallery)->index;
    decision = gallery.Verify(subject->id, probe->projection.weights, rules.criteria);
    if (subject->entry->learned) decision.match.reset();
  }
  v1::VerifyResponse response;
  if (probe && probe->face) *response.mutable_box() = ToProto(probe->face->box);
  DescribePair(context, decision, probe && IsFace(*probe, rules.max_face_distance), response);
  if (!may_list_subjects && response.verdict() != v1::VERDICT_MATCH) response.clear_score();
  if (!request.input().has_weights()) response.set_face_count(GetFaceCount(probe));
  ExplainInput(request.input(), probe, rules, response.verdict(), *response.mutable_reasons());
  if (response.has_distance()) response.set_face_id(decision.candidates.front().face);
  FS_ASSIGN_OR_RETURN(*response.mutable_subject(), ReadName(request.subject(), "subject"));
  response.set_revision(snapshot.head.revision());
  return response;
}

absl::StatusOr<v1::CompareResponse> Compare(const Context& context,
                                            const v1::CompareRequest& request) {
  FS_ASSIGN_OR_RETURN(const Rules rules,
                      ReadRules(context.principal, request.thresholds(), kDefaultVerifyRate));
  const auto first = ReadClaimant(context, request.first());
  FS_RETURN_IF_ERROR(Annotate(first.status(), "the first image"));
  const auto second = ReadClaimant(context, request.second());
  FS_RETURN_IF_ERROR(Annotate(second.status(), "the second image"));
  const std::optional<ProbeFace>& a = *first;
  const std::optional<ProbeFace>& b = *second;

  v1::CompareResponse response;
  if (a && a->face) *response.mutable_first_box() = ToProto(a->face->box);
  if (b && b->face) *response.mutable_second_box() = ToProto(b->face->box);
  Decision decision;
  bool are_faces = false;
  if (a && b) {
    decision = context.snapshot->empty_gallery->Compare(a->projection.weights,
                                                        b->projection.weights, rules.criteria);
    are_faces = IsFace(*a, rules.max_face_distance) && IsFace(*b, rules.max_face_distance);
  }
  DescribePair(context, decision, are_faces, response);
  if (!request.first().has_weights()) response.set_first_face_count(GetFaceCount(a));
  if (!request.second().has_weights()) response.set_second_face_count(GetFaceCount(b));
  ExplainInput(request.first(), a, rules, response.verdict(), *response.mutable_first_reasons());
  ExplainInput(request.second(), b, rules, response.verdict(), *response.mutable_second_reasons());
  return response;
}

}  // namespace facespace::app
