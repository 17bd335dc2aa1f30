// Fetching, moving and deleting stored faces.

#include "server/app/faces.h"

#include <map>
#include <set>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "server/app/handlers.h"
#include "server/app/idempotency.h"
#include "server/app/limits.h"

namespace facespace::app {
namespace {

absl::Status MakeFaceNotFoundError(FaceId face, std::string_view scope) {
  return Error(v1::FACE_NOT_FOUND, "face ", face, " was not found ", scope);
}

template <typename Request>
absl::StatusOr<SubjectRef> FindRequestedFace(const Snapshot& snapshot, Connection& store,
                                             const Principal& principal, const Request& request) {
  if (request.any_subject()) {
    if (!request.subject().empty())
      return Error(v1::INVALID_REQUEST, "subject must be empty with any_subject");
    return FindSubjectOfFace(snapshot, store, principal, request.gallery(), request.face_id());
  }
  FS_ASSIGN_OR_RETURN(const SubjectRef subject,
                      FindSubject(snapshot, principal, request.gallery(), request.subject()));
  if (subject.entry->FindFace(request.face_id()) == nullptr)
    return MakeFaceNotFoundError(request.face_id(), "under that subject");
  return subject;
}

// Returns whether `subject` is to be erased when they lose `removed_count` of their faces.
absl::StatusOr<bool> ApplyLastFacePolicy(v1::LastFacePolicy policy, const SubjectEntry& subject,
                                         size_t removed_count) {
  if (!v1::LastFacePolicy_IsValid(policy))
    return Error(v1::INVALID_REQUEST, "last_face has the unknown value ", policy);
  if (removed_count < subject.faces.size()) return false;
  if (policy == v1::LAST_FACE_POLICY_FAIL) {
    return Error(v1::LAST_FACE, "subject \"", subject.name, "\" would have no face left");
  }
  return policy != v1::LAST_FACE_POLICY_KEEP_SUBJECT || subject.learned;
}

// The faces that one subject gives up.
struct FaceTransfer {
  std::vector<FaceEntry> faces;
  bool erases_subject = false;
};

// Groups the request's faces by their present subject, leaving out those that `into` has.
absl::StatusOr<std::map<SubjectId, FaceTransfer>> PlanTransfers(Transaction& transaction,
                                                                const Principal& principal,
                                                                const v1::MoveFacesRequest& request,
                                                                const GalleryEntry& gallery,
                                                                SubjectId into) {
  std::map<SubjectId, FaceTransfer> transfers;
  for (const FaceId face : std::set(request.face_ids().begin(), request.face_ids().end())) {
    FS_ASSIGN_OR_RETURN(const SubjectRef from,
                        FindSubjectOfFace(transaction.snapshot(), transaction.store(), principal,
                                          request.gallery(), face));
    if (from.id != into) transfers[from.id].faces.push_back(*from.entry->FindFace(face));
  }
  const SubjectEntry* const target = gallery.subjects.Find(into);
  size_t face_count = target != nullptr ? target->faces.size() : 0;
  for (auto& [subject, transfer] : transfers) {
    face_count += transfer.faces.size();
    FS_ASSIGN_OR_RETURN(transfer.erases_subject,
                        ApplyLastFacePolicy(request.last_face(), *gallery.subjects.Find(subject),
                                            transfer.faces.size()));
  }
  FS_RETURN_IF_ERROR(CheckLimit(face_count, kMaxFacesPerSubject, "faces of a subject"));
  return transfers;
}

absl::Status WriteMove(Transaction& transaction, const Principal& principal,
                       const v1::MoveFacesRequest& request) {
  const Snapshot& snapshot = transaction.snapshot();
  FS_ASSIGN_OR_RETURN(const GalleryId gallery, FindGallery(snapshot, principal, request.gallery()));
  FS_ASSIGN_OR_RETURN(const std::string name, ReadName(request.into(), "into"));
  if (request.face_ids().empty()) return Error(v1::INVALID_REQUEST, "face_ids is empty");
  if (request.require_subject())
    FS_RETURN_IF_ERROR(FindSubject(snapshot, principal, request.gallery(), name).status());
  SubjectId into = snapshot.galleries.Find(gallery)->subjects.FindId(name);
  FS_ASSIGN_OR_RETURN(const auto transfers, PlanTransfers(transaction, principal, request,
                                                          *snapshot.galleries.Find(gallery), into));
  if (into == 0) {
    v1::SubjectRecord record;
    record.set_gallery(gallery);
    record.set_name(name);
    into = transaction.Put(std::move(record));
  }
  absl::flat_hash_set<int64_t> digests;
  for (const FaceEntry& face : snapshot.FindSubject(gallery, into)->faces)
    digests.insert(face.digest);
  for (const auto& [from, transfer] : transfers) {
    for (const FaceEntry& face : transfer.faces) {
      if (digests.insert(face.digest).second) {
        transaction.MoveFace(gallery, face.id, into);
      } else {
        transaction.DeleteFace(gallery, from, face.id);
      }
      transaction.Audit(gallery, into, face.id);
    }
    if (transfer.erases_subject) transaction.DeleteSubject(gallery, from);
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::Face> ReadStoredFace(const Context& context, Connection& store,
                                        const v1::GetFaceRequest& request) {
  FS_ASSIGN_OR_RETURN(const SubjectRef subject,
                      FindRequestedFace(*context.snapshot, store, context.principal, request));
  // The store may be ahead of the snapshot, so the model id is read from the store too.
  const int64_t model = store.ReadHead().active_model();
  const std::optional<v1::FaceRecord> record = store.ReadFace(request.face_id(), model);
  if (!record) return MakeFaceNotFoundError(request.face_id(), "under that subject");
  v1::Face face;
  face.set_face_id(record->id());
  face.set_subject(subject.entry->name);
  face.set_weights_only(!record->has_crop());
  face.set_create_time(record->create_time());
  if (record->has_crop()) face.set_crop(record->crop());
  face.mutable_weights()->set_model_id(store.ReadModelInfo(model).model_id());
  *face.mutable_weights()->mutable_values() = record->weights();
  DescribeOrigin(record->origin(), face);
  return face;
}

}  // namespace

absl::StatusOr<SubjectRef> FindSubjectOfFace(const Snapshot& snapshot, Connection& store,
                                             const Principal& principal, std::string_view gallery,
                                             FaceId face) {
  FS_ASSIGN_OR_RETURN(const GalleryId id, FindGallery(snapshot, principal, gallery));
  if (face > 0 && face <= snapshot.head.last_face_id()) {
    const std::optional<v1::FaceRecord> record = store.ReadFace(face, 0, ScanOptions::kNames);
    if (record && snapshot.FindFace(id, record->subject(), face) != nullptr)
      return SubjectRef{id, record->subject(), snapshot.FindSubject(id, record->subject())};
  }
  FS_RETURN_IF_ERROR(store.status());
  return MakeFaceNotFoundError(face, "in that gallery");
}

absl::Status WriteFaceDeletion(Transaction& transaction, const Principal& principal,
                               const v1::DeleteFaceRequest& request) {
  FS_ASSIGN_OR_RETURN(
      const SubjectRef subject,
      FindRequestedFace(transaction.snapshot(), transaction.store(), principal, request));
  FS_ASSIGN_OR_RETURN(const bool erases_subject,
                      ApplyLastFacePolicy(request.last_face(), *subject.entry, 1));
  if (erases_subject) {
    transaction.DeleteSubject(subject.gallery, subject.id);
  } else {
    transaction.DeleteFace(subject.gallery, subject.id, request.face_id());
  }
  transaction.Audit(subject.gallery, subject.id, request.face_id());
  return absl::OkStatus();
}

absl::StatusOr<v1::Face> GetFace(const Context& context, const v1::GetFaceRequest& request) {
  absl::StatusOr<v1::Face> face;
  FS_RETURN_IF_ERROR(context.services.state.store().Read(
      [&](Connection& store) { face = ReadStoredFace(context, store, request); }));
  return face;
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> DeleteFace(const Context& context,
                                                           const v1::DeleteFaceRequest& request) {
  return WriteIdempotently(context, request, request.request_id(),
                           [&](Transaction& transaction, const Principal& principal) {
                             return WriteFaceDeletion(transaction, principal, request);
                           });
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> MoveFaces(const Context& context,
                                                          const v1::MoveFacesRequest& request) {
  FS_RETURN_IF_ERROR(CheckLimit(request.face_ids_size(), kMaxFacesPerSubject, "faces to move"));
  return WriteIdempotently(context, request, request.request_id(),
                           [&](Transaction& transaction, const Principal& principal) {
                             return WriteMove(transaction, principal, request);
                           });
}

}  // namespace facespace::app
