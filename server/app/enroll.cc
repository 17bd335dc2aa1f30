// Enroll.

#include <algorithm>
#include <array>

#include "server/app/advice.h"
#include "server/app/handlers.h"
#include "server/app/idempotency.h"
#include "server/app/limits.h"
#include "server/app/names.h"
#include "server/app/new_face.h"

namespace facespace::app {
namespace {

struct Enrollment {
  const v1::EnrollRequest& request;
  Principal principal;
  std::string subject;
  TextMap metadata;
  NewFace face;
  std::optional<NeighborSearch> search;  // Absent for weights, which get no warnings.
};

// The first enrolment creates the gallery if the key may create galleries.
bool CreatesGallery(const absl::StatusOr<GalleryId>& found, const Principal& principal,
                    const v1::EnrollRequest& request) {
  return GetErrorReason(found.status()) == v1::GALLERY_NOT_FOUND && principal.Has(v1::ROLE_ADMIN) &&
         !request.require_gallery() && request.mode() != v1::ENROLL_MODE_EXISTING_SUBJECT;
}

absl::Status CheckEnrollRequest(const v1::EnrollRequest& request) {
  if (!v1::EnrollMode_IsValid(request.mode()))
    return Error(v1::INVALID_REQUEST, "mode has the unknown value ", request.mode());
  if (request.last_learn_time() < 0)
    return Error(v1::INVALID_REQUEST, "last_learn_time must not be negative");
  if (request.source_box().width() < 0 || request.source_box().height() < 0)
    return Error(v1::INVALID_REQUEST, "the width and height of source_box must not be negative");
  FS_RETURN_IF_ERROR(CheckExpireTime(request.expire_time()));
  return CheckSource(request.source());
}

SubjectId FindEnrolledSubject(const GalleryEntry& gallery, const Enrollment& enrollment) {
  return FindSubjectId(gallery, enrollment.subject, enrollment.request.ignore_case());
}

absl::StatusOr<SubjectId> PutSubject(Transaction& transaction, GalleryId gallery,
                                     const Enrollment& enrollment) {
  const v1::EnrollRequest& request = enrollment.request;
  const Snapshot& snapshot = transaction.snapshot();
  const SubjectId id = FindEnrolledSubject(*snapshot.galleries.Find(gallery), enrollment);
  const SubjectEntry* const old = snapshot.FindSubject(gallery, id);
  if (old != nullptr &&
      (request.mode() == v1::ENROLL_MODE_NEW_SUBJECT || (request.learned() && !old->learned))) {
    return Error(v1::SUBJECT_EXISTS, "subject \"", old->name, "\" already exists");
  }
  if (old == nullptr && request.mode() == v1::ENROLL_MODE_EXISTING_SUBJECT) {
    return FindSubject(snapshot, enrollment.principal, request.gallery(), enrollment.subject)
        .status();
  }
  if (id != 0 && enrollment.metadata.empty() && !request.has_expire_time()) return id;
  v1::SubjectRecord record;
  if (id != 0) {
    record = snapshot.SubjectRecord(gallery, id);
  } else {
    record.set_gallery(gallery);
    record.set_name(enrollment.subject);
    record.set_learned(request.learned());
    const int64_t time = std::min(request.last_learn_time(), transaction.now());
    if (request.learned()) record.set_last_learn_time(time != 0 ? time : transaction.now());
  }
  FS_ASSIGN_OR_RETURN(const bool has_new_metadata, SetMetadata(enrollment.metadata, record));
  const bool has_new_expiry =
      request.has_expire_time() && SetExpireTime(request.expire_time(), record);
  if (id != 0 && !has_new_metadata && !has_new_expiry) return id;
  if (id != 0 && has_new_metadata) transaction.RequireErasure();
  return transaction.Put(std::move(record));
}

// Enrolling a photo again gives a source to a face that has none, such as one from release 0.1.
void AddMissingSource(Transaction& transaction, FaceId face, const v1::OriginRecord& origin) {
  if (origin.source().empty()) return;
  if (!transaction.store().ReadOrigins(std::array{face})[face].source().empty()) return;
  transaction.store().PutOrigin(face, origin);
  transaction.RecordChange();
}

absl::Status WriteEnrollment(Transaction& transaction, Enrollment& enrollment,
                             IdempotencyRecord& record) {
  const size_t changes_before = transaction.change_count();
  FS_RETURN_IF_ERROR(enrollment.face.FollowModel(transaction.snapshot()));
  auto found =
      FindGallery(transaction.snapshot(), enrollment.principal, enrollment.request.gallery());
  if (CreatesGallery(found, enrollment.principal, enrollment.request)) {
    found = AddGallery(transaction, enrollment.request.gallery());
  }
  FS_ASSIGN_OR_RETURN(const GalleryId gallery, std::move(found));

  // Every check comes before the first change, so that one item of a batch can fail alone.
  const bool replace = enrollment.request.mode() == v1::ENROLL_MODE_REPLACE;
  const GalleryEntry& entry = *transaction.snapshot().galleries.Find(gallery);
  std::vector<FaceId> replaced;
  if (const SubjectEntry* const old = entry.subjects.Find(FindEnrolledSubject(entry, enrollment))) {
    for (const FaceEntry& face : old->faces) {
      if (face.digest == enrollment.face.digest()) {
        record.face = face.id;
      } else if (replace) {
        replaced.push_back(face.id);
      }
    }
    if (record.face == 0 && !replace) {
      FS_RETURN_IF_ERROR(
          CheckLimit(old->faces.size() + 1, kMaxFacesPerSubject, "faces of a subject"));
    }
  }
  FS_ASSIGN_OR_RETURN(const SubjectId subject, PutSubject(transaction, gallery, enrollment));

  record.duplicate = record.face != 0;
  if (record.duplicate) {
    AddMissingSource(transaction, record.face, enrollment.face.origin());
  } else {
    record.face = enrollment.face.AddTo(transaction, gallery, subject);
  }
  for (const FaceId face : replaced) transaction.DeleteFace(gallery, subject, face);
  if (transaction.change_count() != changes_before)
    transaction.Audit(gallery, subject, record.face);
  return absl::OkStatus();
}

// Runs in the transaction, so that it sees the faces of earlier items and of concurrent calls.
void AddGalleryWarnings(Transaction& transaction, Enrollment& enrollment, AdviceList& list) {
  const Snapshot& snapshot = transaction.snapshot();
  const auto id = FindGallery(snapshot, enrollment.principal, enrollment.request.gallery());
  if (!id.ok() || !enrollment.face.FollowModel(snapshot).ok()) return;
  const GalleryEntry& gallery = *snapshot.galleries.Find(*id);
  const std::span<const float> weights = enrollment.face.weights();
  PendingGallery& pending = transaction.GetPendingGallery(*id);
  std::vector<Hit> hits = pending.UpdateSearch(*enrollment.search, weights);
  EnrollmentWarnings warnings = CheckEnrollment(pending.view(), std::move(hits),
                                                FindEnrolledSubject(gallery, enrollment), weights);
  if (enrollment.request.mode() == v1::ENROLL_MODE_REPLACE) warnings.unlike_own = false;
  AddEnrollmentAdvice(gallery, warnings, list);
}

}  // namespace

absl::StatusOr<PendingWrite<v1::EnrollResponse>> Enroll(const Context& context,
                                                        const v1::EnrollRequest& request) {
  const Snapshot& snapshot = *context.snapshot;
  const auto gallery = FindGallery(snapshot, context.principal, request.gallery());
  if (!CreatesGallery(gallery, context.principal, request)) FS_RETURN_IF_ERROR(gallery.status());
  FS_RETURN_IF_ERROR(CheckEnrollRequest(request));
  FS_ASSIGN_OR_RETURN(std::string subject, ReadName(request.subject(), "subject"));
  FS_ASSIGN_OR_RETURN(TextMap metadata, ReadMetadata(request.metadata()));
  FS_ASSIGN_OR_RETURN(const auto max_face_distance, ReadMaxFaceDistance(request));
  FS_ASSIGN_OR_RETURN(const ProbeFace probe,
                      ReadProbe(context, request.input(), FaceChoice::kOnly));
  if (!IsFace(probe, max_face_distance)) {
    return Error(v1::NOT_A_FACE,
                 "the image is not a face to this model; to enrol it anyway, set max_face_distance "
                 "(--max-face-distance) above its distance from face space, ",
                 probe.projection.fit->distance_from_face_space);
  }

  v1::EnrollResponse response;
  response.set_subject(subject);
  response.set_model_id(snapshot.model->id());
  std::optional<NeighborSearch> search;
  if (probe.face) {
    *response.mutable_box() = ToProto(probe.face->box);
    AddQualityAdvice(probe, *response.mutable_warnings());
    search = gallery.ok() ? SearchNeighbors(*snapshot.galleries.Find(*gallery)->index,
                                            probe.projection.weights)
                          : NeighborSearch();
  }
  const auto enrollment = std::make_shared<Enrollment>(Enrollment{request,
                                                                  context.principal,
                                                                  std::move(subject),
                                                                  std::move(metadata),
                                                                  {snapshot.model, probe},
                                                                  std::move(search)});
  enrollment->face.SetOrigin(request.source(),
                             request.has_source_box() ? request.source_box() : response.box());
  FS_RETURN_IF_ERROR(context.response_budget.Reserve(0, enrollment->face.EstimateMemoryBytes()));
  FS_ASSIGN_OR_RETURN(IdempotencyKey key,
                      IdempotencyKey::Create(context.principal, request, request.request_id()));
  auto write = [enrollment, key = std::move(key), quality_count = response.warnings_size()](
                   Transaction& transaction, v1::EnrollResponse& amended) {
    if (enrollment->search) {
      AdviceList& warnings = *amended.mutable_warnings();
      warnings.DeleteSubrange(quality_count, warnings.size() - quality_count);
      AddGalleryWarnings(transaction, *enrollment, warnings);
    }
    const auto add_face = [&](IdempotencyRecord& record) {
      amended.set_model_id(transaction.snapshot().model->id());
      return WriteEnrollment(transaction, *enrollment, record);
    };
    FS_ASSIGN_OR_RETURN(const IdempotencyRecord record, key.WriteOrReplay(transaction, add_face));
    if (enrollment->request.ignore_case()) {
      const auto stored =
          FindSubject(transaction.snapshot(), enrollment->principal, enrollment->request.gallery(),
                      enrollment->subject, /*ignore_case=*/true);
      amended.set_subject(stored.ok() ? stored->entry->name : enrollment->subject);
    }
    amended.set_face_id(record.face);
    amended.set_duplicate(record.duplicate);
    amended.set_revision(record.revision);
    return absl::OkStatus();
  };
  return PendingWrite<v1::EnrollResponse>{std::move(response), std::move(write)};
}

}  // namespace facespace::app
