#include "server/app/identify.h"

#include <algorithm>
#include <ctime>
#include <map>
#include <memory>
#include <vector>

#include "server/app/handlers.h"
#include "server/app/learn.h"
#include "server/app/limits.h"
#include "server/app/names.h"
#include "server/app/verdict.h"

namespace facespace::app {
namespace {

// A smaller gallery stays in the cache, so batching its scan saves little beside detection.
constexpr size_t kMinBatchedWeights = 1'000'000;

// Only faces compete for a name.
void ResolveSharedMatches(Identification& work) {
  if (work.probes.size() < 2) return;
  std::vector<std::span<const float>> faces;
  for (size_t i = 0; i < work.probes.size(); ++i) {
    faces.emplace_back(work.probes[i].projection.weights);
    if (!IsFace(work.probes[i], work.rules.max_face_distance)) work.decisions[i].match.reset();
  }
  work.gallery->index->ResolveSharedMatches(faces, work.decisions);
}

absl::StatusOr<Rules> ReadIdentifyRules(const Principal& principal, const GalleryEntry& gallery,
                                        const v1::IdentifyRequest& request) {
  FS_ASSIGN_OR_RETURN(Rules rules,
                      ReadRules(principal, request.thresholds(), kDefaultIdentifyRate));
  if (request.top_k() < 0) return Error(v1::INVALID_REQUEST, "top_k must not be negative");
  FS_RETURN_IF_ERROR(CheckLimit(request.top_k(), kMaxTopK, "candidates"));
  if (request.top_k() > 0) FS_RETURN_IF_ERROR(principal.Require(v1::ROLE_ENROL, "top_k"));
  if (request.learn()) FS_RETURN_IF_ERROR(principal.Require(v1::ROLE_ENROL, "learn"));
  if (request.learn()) FS_RETURN_IF_ERROR(CheckSource(request.source()));
  rules.criteria.top_k = request.top_k();
  if (!request.filter().empty()) {
    // Whether a known face still matches would confirm a guess at the subject's metadata.
    FS_RETURN_IF_ERROR(principal.Require(v1::ROLE_ENROL, "filter"));
    if (request.learn()) {
      return Error(
          v1::INVALID_REQUEST,
          "learn cannot be combined with filter: it would learn the excluded subjects again");
    }
    FS_ASSIGN_OR_RETURN(TextMap filter, ReadMetadata(request.filter()));
    rules.criteria.filter = [&gallery, filter = std::move(filter)](SubjectId subject) {
      return HasMetadata(*gallery.subjects.Find(subject), filter);
    };
  }
  rules.criteria = RestrictToMembers(gallery, std::move(rules.criteria));
  return rules;
}

// Accounts for the response to `work` before any of it is allocated.
absl::Status ReserveResponse(const Identification& work, ResponseBudget& budget) {
  constexpr size_t kFaceWireBytes = 64;
  constexpr size_t kHeapBytesPerMessage = 160;  // Of a face, a candidate or a map entry.
  size_t wire_bytes = 0;
  size_t message_count = 0;
  for (const Decision& decision : work.decisions) {
    const auto& subjects = work.gallery->subjects;
    wire_bytes += kFaceWireBytes;
    message_count += 1 + decision.ambiguous.size();
    if (decision.match) wire_bytes += subjects.Find(decision.match->subject)->name.size();
    for (const SubjectId id : decision.ambiguous) wire_bytes += subjects.Find(id)->name.size();
    for (const Candidate& candidate : decision.candidates) {
      const SubjectEntry& subject = *subjects.Find(candidate.subject);
      wire_bytes += EstimateWireBytes(subject);
      message_count += 1 + subject.metadata.size();
    }
  }
  return budget.Reserve(wire_bytes, wire_bytes + message_count * kHeapBytesPerMessage);
}

}  // namespace

absl::StatusOr<Identification> PrepareIdentify(const Context& context,
                                               const v1::IdentifyRequest& request) {
  const Snapshot& snapshot = *context.snapshot;
  FS_ASSIGN_OR_RETURN(const GalleryId id,
                      FindGallery(snapshot, context.principal, request.gallery()));
  const GalleryEntry* const gallery = snapshot.galleries.Find(id);
  FS_ASSIGN_OR_RETURN(Rules rules, ReadIdentifyRules(context.principal, *gallery, request));
  FS_ASSIGN_OR_RETURN(std::vector<ProbeFace> probes, LocateProbes(context, request.input()));
  const size_t candidates_per_face = std::min<size_t>(request.top_k(), gallery->subjects.size());
  FS_RETURN_IF_ERROR(CheckLimit(probes.size() * candidates_per_face, kMaxCandidates,
                                "candidates (faces times top_k)"));
  return Identification{
      id, gallery, std::move(rules), std::move(probes), snapshot.model.get(), request.source()};
}

void RunSearchBatch(Metrics& metrics, std::span<Identification* const> works) {
  std::map<const Gallery*, std::vector<Identification*>> by_gallery;
  for (Identification* work : works) by_gallery[work->gallery->index.get()].push_back(work);
  for (const auto& [gallery, group] : by_gallery) {
    std::vector<ProbeFace*> faces;
    for (Identification* work : group) {
      for (ProbeFace& face : work->probes) faces.push_back(&face);
    }
    ProjectProbes(*group[0]->model, metrics, faces);
    std::vector<Probe> probes;
    for (const Identification* work : group) {
      for (const ProbeFace& face : work->probes) {
        probes.push_back({face.projection.weights, &work->rules.criteria});
      }
    }
    std::vector<Decision> decisions = metrics.Time(
        Stage::kSearch, [&] { return group[0]->gallery->index->IdentifyBatch(probes); });
    auto next = std::make_move_iterator(decisions.begin());
    for (Identification* work : group) {
      work->decisions.assign(next, next + std::ssize(work->probes));
      next += std::ssize(work->probes);
      ResolveSharedMatches(*work);
    }
  }
}

absl::StatusOr<PendingWrite<v1::IdentifyResponse>> AnswerIdentify(const Context& context,
                                                                  Identification& work,
                                                                  LearnOptions learn) {
  const Snapshot& snapshot = *context.snapshot;
  FS_RETURN_IF_ERROR(ReserveResponse(work, context.response_budget));
  PendingWrite<v1::IdentifyResponse> result;
  std::vector<UnknownFace> unknown_faces;
  for (size_t i = 0; i < work.probes.size(); ++i) {
    const ProbeFace& probe = work.probes[i];
    v1::IdentifiedFace& answer = *result.response.add_faces();
    DescribeFace(context.principal, *work.gallery, probe, work.rules, std::move(work.decisions[i]),
                 answer);
    context.services.metrics.CountVerdict(answer.verdict());
    if (answer.verdict() != v1::VERDICT_UNKNOWN || !answer.ambiguous_subjects().empty() ||
        !context.principal.Has(v1::ROLE_ENROL)) {
      continue;
    }
    LearnedLookup lookup =
        LookUpLearnedSubject(*work.gallery, probe.projection.weights, work.rules.criteria);
    if (lookup.subject != 0)
      answer.set_learned_as(work.gallery->subjects.Find(lookup.subject)->name);
    const bool needs_write =
        learn.may_create &&
        (lookup.subject == 0 || IsRenewalDue(*work.gallery, lookup.subject, std::time(nullptr)));
    if (learn.follows_learning_item || needs_write) {
      unknown_faces.push_back(
          {{snapshot.model, probe}, std::move(lookup.search), static_cast<int>(i)});
      unknown_faces.back().face.SetOrigin(work.source, answer.box());
      FS_RETURN_IF_ERROR(
          context.response_budget.Reserve(0, unknown_faces.back().face.EstimateMemoryBytes()));
    }
  }
  result.response.set_model_id(snapshot.model->id());
  result.response.set_revision(snapshot.head.revision());
  if (unknown_faces.empty()) return result;
  // The criteria's filter refers to the snapshot, which the write outlives.
  const Criteria criteria{.false_match_rate = work.rules.criteria.false_match_rate,
                          .max_distance = work.rules.criteria.max_distance};
  result.write = [gallery = work.gallery_id, faces = std::move(unknown_faces), criteria, learn](
                     Transaction& transaction, v1::IdentifyResponse& response) mutable {
    return ResolveUnknownFaces(transaction, gallery, faces, criteria, learn.may_create, response);
  };
  return result;
}

absl::StatusOr<PendingSearch<v1::IdentifyResponse>> Identify(const Context& context,
                                                             const v1::IdentifyRequest& request) {
  FS_ASSIGN_OR_RETURN(Identification work, PrepareIdentify(context, request));
  const Model& model = *context.snapshot->model;
  const bool is_worth_batching =
      work.gallery->face_count * model.matching().dimensions > kMinBatchedWeights ||
      !model.runs_detector() || request.input().has_weights();
  return PendingSearch<v1::IdentifyResponse>{
      .identification = std::make_shared<Identification>(std::move(work)),
      .is_worth_batching = is_worth_batching,
      .finish = [learn = request.learn()](const Context& same_context, Identification& searched) {
        return AnswerIdentify(same_context, searched, {.may_create = learn});
      }};
}

}  // namespace facespace::app
