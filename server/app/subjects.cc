// Creating, reading, changing, merging and deleting subjects.

#include "server/app/subjects.h"

#include <algorithm>
#include <map>

#include "absl/container/flat_hash_set.h"
#include "server/app/handlers.h"
#include "server/app/idempotency.h"
#include "server/app/name_search.h"
#include "server/app/names.h"
#include "server/app/paging.h"

namespace facespace::app {
namespace {

void DescribeSubject(const GalleryEntry& gallery, const SubjectEntry& entry, v1::Subject& subject) {
  subject.set_subject(entry.name);
  subject.set_face_count(static_cast<int32_t>(entry.faces.size()));
  CopyMetadata(entry, *subject.mutable_metadata());
  subject.set_learned(entry.learned);
  subject.set_create_time(entry.create_time);
  if (!entry.faces.empty()) subject.set_first_face_id(entry.faces.front().id);
  if (const int64_t time = gallery.GetExpireTime(entry); time != 0) subject.set_expire_time(time);
  if (entry.last_learn_time != 0) subject.set_last_learn_time(entry.last_learn_time);
}

absl::Status WriteSubjectCreation(Transaction& transaction, const Principal& principal,
                                  const v1::CreateSubjectRequest& request) {
  const Snapshot& snapshot = transaction.snapshot();
  FS_ASSIGN_OR_RETURN(const GalleryId gallery, FindGallery(snapshot, principal, request.gallery()));
  v1::SubjectRecord record;
  record.set_gallery(gallery);
  FS_ASSIGN_OR_RETURN(*record.mutable_name(), ReadName(request.subject(), "subject"));
  const SubjectId holder =
      FindSubjectId(*snapshot.galleries.Find(gallery), record.name(), request.ignore_case());
  if (holder != 0) {
    return Error(v1::SUBJECT_EXISTS, "subject \"", snapshot.FindSubject(gallery, holder)->name,
                 "\" already exists");
  }
  FS_ASSIGN_OR_RETURN(const TextMap entries, ReadMetadata(request.metadata()));
  FS_RETURN_IF_ERROR(SetMetadata(entries, record).status());
  FS_RETURN_IF_ERROR(CheckExpireTime(request.expire_time()));
  record.set_expire_time(request.expire_time());
  transaction.Audit(gallery, transaction.Put(std::move(record)), 0);
  return absl::OkStatus();
}

// Applies the metadata and the expiry time of `request`.
absl::Status ApplySubjectChanges(const v1::UpdateSubjectRequest& request,
                                 v1::SubjectRecord& record) {
  FS_RETURN_IF_ERROR(
      CheckLimit(request.remove_metadata_size(), kMaxMetadataEntries, "keys to remove"));
  for (const std::string& text : request.remove_metadata()) {
    FS_ASSIGN_OR_RETURN(const std::string key, ReadName(text, "a metadata key"));
    record.mutable_metadata()->mutable_entries()->erase(key);
  }
  FS_ASSIGN_OR_RETURN(const TextMap entries, ReadMetadata(request.set_metadata()));
  FS_RETURN_IF_ERROR(SetMetadata(entries, record).status());
  FS_RETURN_IF_ERROR(CheckExpireTime(request.expire_time()));
  if (request.has_expire_time()) SetExpireTime(request.expire_time(), record);
  return absl::OkStatus();
}

// Adds the metadata of `source` to `target`. Where both have a key with different values, `target`
// keeps its own, and the other goes under the first free key of "KEY (2)", "KEY (3)" and so on.
absl::Status MergeMetadata(const SubjectEntry& source, v1::SubjectRecord& target) {
  TextMap entries = target.metadata().entries();
  // Free keys come first, so that a numbered key never displaces one that `source` has.
  std::map<std::string, std::string> conflicts;
  for (const auto& [key, value] : source.metadata) {
    if (entries.insert({key, value}).first->second != value) conflicts[key] = value;
  }
  for (const auto& [key, value] : conflicts) {
    for (int number = 2;; ++number) {
      FS_ASSIGN_OR_RETURN(const std::string numbered_key,
                          ReadName(Cat(key, " (", number, ")"), "a metadata key"));
      if (entries.insert({numbered_key, value}).first->second == value) break;
    }
  }
  return SetMetadata(entries, target).status();
}

// Applies `changes` to the merged subject.
absl::Status WriteMerge(Transaction& transaction, const SubjectRef& from, const SubjectRef& into,
                        const v1::UpdateSubjectRequest& changes = {}) {
  if (from.id == into.id) return Error(v1::INVALID_REQUEST, "a subject cannot merge into itself");
  FS_RETURN_IF_ERROR(CheckLimit(from.entry->faces.size() + into.entry->faces.size(),
                                kMaxFacesPerSubject, "faces of a subject"));
  v1::SubjectRecord merged = transaction.snapshot().SubjectRecord(into.gallery, into.id);
  FS_RETURN_IF_ERROR(MergeMetadata(*from.entry, merged));
  // The gallery's retention must not erase the faces of either subject earlier than it would have.
  const auto [earlier, later] =
      std::minmax({from.entry->last_learn_time, merged.last_learn_time()});
  merged.set_last_learn_time(earlier != 0 ? later : 0);
  FS_RETURN_IF_ERROR(ApplySubjectChanges(changes, merged));

  absl::flat_hash_set<int64_t> digests;
  for (const FaceEntry& face : into.entry->faces) digests.insert(face.digest);
  const auto faces = from.entry->faces;
  for (const FaceEntry& face : faces) {
    if (!digests.contains(face.digest)) transaction.MoveFace(from.gallery, face.id, into.id);
  }
  transaction.Put(std::move(merged));
  transaction.DeleteSubject(from.gallery, from.id);
  transaction.Audit(from.gallery, from.id, into.id, v1::AuditEntry::EFFECT_MERGED_SUBJECT);
  return absl::OkStatus();
}

}  // namespace

absl::Status WriteSubjectUpdate(Transaction& transaction, const Principal& principal,
                                const v1::UpdateSubjectRequest& request) {
  const Snapshot& snapshot = transaction.snapshot();
  FS_ASSIGN_OR_RETURN(const SubjectRef subject,
                      FindSubject(snapshot, principal, request.gallery(), request.subject(),
                                  request.ignore_case()));
  v1::SubjectRecord record = snapshot.SubjectRecord(subject.gallery, subject.id);
  if (request.has_new_subject()) {
    FS_ASSIGN_OR_RETURN(*record.mutable_name(), ReadName(request.new_subject(), "new_subject"));
    const GalleryEntry& gallery = *snapshot.galleries.Find(subject.gallery);
    const SubjectId holder = FindSubjectId(gallery, record.name(), request.ignore_case());
    if (holder != 0 && holder != subject.id) {
      const SubjectRef into{subject.gallery, holder, gallery.subjects.Find(holder)};
      if (request.merge()) return WriteMerge(transaction, subject, into, request);
      return Error(v1::SUBJECT_EXISTS, "subject \"", into.entry->name,
                   "\" already exists; merge the two if they are one person");
    }
    if (record.learned()) SetExpireTime(0, record);
    record.set_learned(false);
  }
  FS_RETURN_IF_ERROR(ApplySubjectChanges(request, record));
  transaction.Put(std::move(record));
  transaction.RequireErasure();
  transaction.Audit(subject.gallery, subject.id, 0);
  return absl::OkStatus();
}

absl::Status WriteSubjectDeletion(Transaction& transaction, const Principal& principal,
                                  const v1::DeleteSubjectRequest& request) {
  FS_ASSIGN_OR_RETURN(const SubjectRef subject,
                      FindSubject(transaction.snapshot(), principal, request.gallery(),
                                  request.subject(), request.ignore_case()));
  transaction.DeleteSubject(subject.gallery, subject.id);
  transaction.Audit(subject.gallery, subject.id, 0);
  return absl::OkStatus();
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> CreateSubject(
    const Context& context, const v1::CreateSubjectRequest& request) {
  return WriteIdempotently(context, request, request.request_id(),
                           [&](Transaction& transaction, const Principal& principal) {
                             return WriteSubjectCreation(transaction, principal, request);
                           });
}

absl::StatusOr<v1::Subject> GetSubject(const Context& context,
                                       const v1::GetSubjectRequest& request) {
  FS_ASSIGN_OR_RETURN(const SubjectRef subject,
                      FindSubject(*context.snapshot, context.principal, request.gallery(),
                                  request.subject(), request.ignore_case()));
  v1::Subject response;
  DescribeSubject(*context.snapshot->galleries.Find(subject.gallery), *subject.entry, response);
  return response;
}

absl::StatusOr<v1::ListSubjectsResponse> ListSubjects(const Context& context,
                                                      const v1::ListSubjectsRequest& request) {
  const Snapshot& snapshot = *context.snapshot;
  FS_ASSIGN_OR_RETURN(const GalleryId id,
                      FindGallery(snapshot, context.principal, request.gallery()));
  FS_ASSIGN_OR_RETURN(Page page, ReadPage(request));
  FS_ASSIGN_OR_RETURN(const TextMap filter, ReadMetadata(request.filter()));
  FS_RETURN_IF_ERROR(CheckLimit(request.search().size(), kMaxNameBytes, "bytes of search text"));
  const std::string search = FoldName(request.search());
  const GalleryEntry& gallery = *snapshot.galleries.Find(id);
  v1::ListSubjectsResponse response;
  const auto visit = [&](SubjectId subject, const SubjectEntry& entry) {
    if (!HasMetadata(entry, filter)) return true;
    if (!search.empty() && !FoldName(entry.name).contains(search)) return true;
    if (!page.TryAdd(subject, response, EstimateWireBytes(entry))) return false;
    DescribeSubject(gallery, entry, *response.add_subjects());
    return true;
  };
  gallery.subjects.ForEach(page.first_id, visit);
  response.set_revision(snapshot.head.revision());
  return response;
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> UpdateSubject(
    const Context& context, const v1::UpdateSubjectRequest& request) {
  return WriteIdempotently(context, request, request.request_id(),
                           [&](Transaction& transaction, const Principal& principal) {
                             return WriteSubjectUpdate(transaction, principal, request);
                           });
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> MergeSubjects(
    const Context& context, const v1::MergeSubjectsRequest& request) {
  return WriteIdempotently(
      context, request, request.request_id(),
      [&](Transaction& transaction, const Principal& principal) {
        const Snapshot& snapshot = transaction.snapshot();
        FS_ASSIGN_OR_RETURN(const SubjectRef from,
                            FindSubject(snapshot, principal, request.gallery(), request.subject()));
        FS_ASSIGN_OR_RETURN(const SubjectRef into,
                            FindSubject(snapshot, principal, request.gallery(), request.into()));
        return WriteMerge(transaction, from, into);
      });
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> DeleteSubject(
    const Context& context, const v1::DeleteSubjectRequest& request) {
  return WriteIdempotently(context, request, request.request_id(),
                           [&](Transaction& transaction, const Principal& principal) {
                             return WriteSubjectDeletion(transaction, principal, request);
                           });
}

}  // namespace facespace::app
