#include "server/app/learn.h"

#include <algorithm>

#include "server/app/verdict.h"

namespace facespace::app {
namespace {

constexpr double kLearnedRateFactor = 0.1;

Criteria MakeLearnedCriteria(const GalleryEntry& gallery, const Criteria& criteria) {
  return RestrictToLearned(gallery,
                           {.false_match_rate = criteria.false_match_rate * kLearnedRateFactor,
                            .max_distance = criteria.max_distance});
}

SubjectId DecideLearnedSubject(const Gallery& gallery, const std::vector<Hit>& hits,
                               std::span<const float> weights, const Criteria& criteria) {
  const Decision decision = gallery.Decide(hits, weights, criteria);
  if (decision.ambiguous.empty()) return decision.match ? decision.match->subject : 0;
  // One person may have been learned twice. The nearest face must then match by itself.
  const Index& index = gallery.GetIndexOf(hits[0].subject);
  const FaceRow& nearest =
      *std::ranges::lower_bound(index.GetFaces(hits[0].subject), hits[0].face, {}, &FaceRow::face);
  return gallery.Compare(index.Weights(nearest), weights, criteria).match ? hits[0].subject : 0;
}

SubjectId CreateLearnedSubject(Transaction& transaction, GalleryId gallery, NewFace& face) {
  v1::GalleryRecord record = transaction.snapshot().GalleryRecord(gallery);
  v1::SubjectRecord subject;
  subject.set_gallery(gallery);
  subject.set_learned(true);
  subject.set_last_learn_time(transaction.now());
  do {
    record.set_last_learned(record.last_learned() + 1);
    subject.set_name(Cat("Unknown person ", record.last_learned()));
  } while (transaction.snapshot().galleries.Find(gallery)->subjects.FindId(subject.name()) != 0);
  transaction.Put(record);
  const SubjectId id = transaction.Put(subject);
  transaction.Audit(gallery, id, face.AddTo(transaction, gallery, id));
  return id;
}

void RenewLearnedSubject(Transaction& transaction, GalleryId gallery, SubjectId subject) {
  const Snapshot& snapshot = transaction.snapshot();
  if (!IsRenewalDue(*snapshot.galleries.Find(gallery), subject, transaction.now())) return;
  v1::SubjectRecord record = snapshot.SubjectRecord(gallery, subject);
  record.set_last_learn_time(transaction.now());
  transaction.Put(std::move(record));
  transaction.Audit(gallery, subject, 0);
}

}  // namespace

// A visitor who stays in view would otherwise cost a sync for every frame.
bool IsRenewalDue(const GalleryEntry& gallery, SubjectId subject, int64_t now) {
  constexpr int64_t kMaxIntervalSeconds = 3600;
  constexpr int64_t kMinRenewalsPerPeriod = 100;
  const int64_t period = gallery.retention.learned_seconds;
  const int64_t interval = period == 0
                               ? kMaxIntervalSeconds
                               : std::min(period / kMinRenewalsPerPeriod, kMaxIntervalSeconds);
  const int64_t last_time = gallery.subjects.Find(subject)->last_learn_time;
  return last_time != 0 && now - last_time > interval;
}

LearnedLookup LookUpLearnedSubject(const GalleryEntry& gallery, std::span<const float> weights,
                                   const Criteria& criteria) {
  if (gallery.learned_count == 0) return {{gallery.index->index().position(), {}}};
  const Criteria learned = MakeLearnedCriteria(gallery, criteria);
  LearnedLookup lookup{SearchNeighbors(*gallery.index, weights, learned.filter)};
  lookup.subject = DecideLearnedSubject(*gallery.index, lookup.search.hits, weights, learned);
  return lookup;
}

absl::Status ResolveUnknownFaces(Transaction& transaction, GalleryId gallery,
                                 std::vector<UnknownFace>& faces, const Criteria& criteria,
                                 bool may_create, v1::IdentifyResponse& response) {
  const Snapshot& snapshot = transaction.snapshot();
  absl::Status status;
  if (snapshot.galleries.Find(gallery) == nullptr) {
    status = Error(v1::GALLERY_NOT_FOUND, "the gallery was deleted during the call");
  }
  for (UnknownFace& unknown : faces) status.Update(unknown.face.FollowModel(snapshot));
  if (!status.ok()) return may_create ? status : absl::OkStatus();

  for (auto& [face, search, response_index] : faces) {
    const Criteria learned = MakeLearnedCriteria(*snapshot.galleries.Find(gallery), criteria);
    PendingGallery& pending = transaction.GetPendingGallery(gallery);
    const std::vector<Hit> hits = pending.UpdateSearch(search, face.weights(), learned.filter);
    SubjectId subject = DecideLearnedSubject(pending.view(), hits, face.weights(), learned);
    if (subject != 0 && may_create) RenewLearnedSubject(transaction, gallery, subject);
    if (subject == 0 && may_create) subject = CreateLearnedSubject(transaction, gallery, face);
    v1::IdentifiedFace& answer = *response.mutable_faces(response_index);
    answer.clear_learned_as();
    if (subject != 0) answer.set_learned_as(snapshot.FindSubject(gallery, subject)->name);
  }
  response.set_revision(transaction.revision());
  return absl::OkStatus();
}

}  // namespace facespace::app
