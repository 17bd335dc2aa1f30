#include "server/state/snapshot.h"

#include <algorithm>

#include "core/stock/stock_model.h"
#include "proto/errors.h"

namespace facespace {
namespace {

template <typename Faces>
auto FindFacePosition(Faces& faces, FaceId id) {
  return std::ranges::lower_bound(faces, id, {}, &FaceEntry::id);
}

void SetSubjectTimes(GalleryEntry& gallery, SubjectId id, int64_t expire_time,
                     int64_t last_learn_time) {
  SubjectEntry& subject = gallery.subjects.Edit(id);
  gallery.by_expire_time.Move(id, subject.expire_time, expire_time);
  gallery.by_last_learn_time.Move(id, subject.expire_time == 0 ? subject.last_learn_time : 0,
                                  expire_time == 0 ? last_learn_time : 0);
  subject.expire_time = expire_time;
  subject.last_learn_time = last_learn_time;
}

}  // namespace

bool IsValidRetention(const v1::Retention& retention) {
  constexpr int64_t kMaxSeconds = int64_t{36'525} * 24 * 60 * 60;
  const auto [shortest, longest] =
      std::minmax({retention.event_seconds(), retention.learned_seconds()});
  return shortest >= 0 && longest <= kMaxSeconds;
}

int64_t GalleryEntry::GetExpireTime(const SubjectEntry& subject) const {
  if (subject.expire_time != 0) return subject.expire_time;
  if (subject.last_learn_time == 0 || retention.learned_seconds == 0) return 0;
  return subject.last_learn_time + retention.learned_seconds;
}

std::vector<SubjectId> GalleryEntry::ListExpiredSubjects(int64_t now, size_t max_count) const {
  std::vector<SubjectId> expired;
  by_expire_time.AppendUpTo(now, max_count, expired);
  if (retention.learned_seconds != 0)
    by_last_learn_time.AppendUpTo(now - retention.learned_seconds, max_count, expired);
  return expired;
}

const FaceEntry* SubjectEntry::FindFace(FaceId id) const {
  const auto position = FindFacePosition(faces, id);
  return position != faces.end() && position->id == id ? position : nullptr;
}

void Snapshot::Put(const v1::ModelRecord& record) {
  v1::ModelInfo& info = models[record.id()] = record.info();
  if (!info.title().empty()) return;
  // Format 1 stored no title.
  info.set_title(info.model_id() == kStockModelId ? kStockModelTitle
                                                  : Cat(info.method(), " (trained)"));
}

void Snapshot::Put(const v1::GalleryRecord& record) {
  GalleryEntry& gallery = galleries.Put(record.id(), record.name());
  gallery.weights_only = record.weights_only();
  gallery.last_learned = record.last_learned();
  gallery.create_time = record.create_time();
  const v1::Retention& retention = record.retention();
  gallery.retention = {};
  if (retention.has_event_seconds()) gallery.retention.event_seconds = retention.event_seconds();
  if (retention.has_learned_seconds())
    gallery.retention.learned_seconds = retention.learned_seconds();
  gallery.retention.keep_event_crops =
      !record.weights_only() && (!retention.has_keep_event_crops() || retention.keep_event_crops());
  if (!gallery.index) gallery.index = empty_gallery;
}

void Snapshot::Put(const v1::SubjectRecord& record) {
  GalleryEntry& gallery = galleries.Edit(record.gallery());
  SubjectEntry& subject = gallery.subjects.Put(record.id(), record.name());
  if (subject.learned) --gallery.learned_count;
  if (record.learned()) ++gallery.learned_count;
  subject.metadata.assign(record.metadata().entries().begin(), record.metadata().entries().end());
  subject.create_time = record.create_time();
  subject.learned = record.learned();
  SetSubjectTimes(gallery, record.id(), record.expire_time(), record.last_learn_time());
}

void Snapshot::Put(const v1::FaceRecord& record) {
  GalleryEntry& gallery = galleries.Edit(record.gallery());
  auto& faces = gallery.subjects.Edit(record.subject()).faces;
  faces.insert(FindFacePosition(faces, record.id()),
               {record.id(), record.digest(), record.has_crop()});
  ++gallery.face_count;
  if (!record.has_crop()) ++gallery.cropless_count;
}

void Snapshot::Put(const v1::KeyRecord& record) {
  keys.Put(record.id(), record.hash()).record = std::make_shared<const v1::KeyRecord>(record);
}

void Snapshot::EraseFace(GalleryId gallery, SubjectId subject, FaceId face) {
  GalleryEntry& entry = galleries.Edit(gallery);
  auto& faces = entry.subjects.Edit(subject).faces;
  const auto position = FindFacePosition(faces, face);
  --entry.face_count;
  if (!position->has_crop) --entry.cropless_count;
  faces.erase(position);
}

void Snapshot::EraseSubject(GalleryId gallery, SubjectId subject) {
  GalleryEntry& entry = galleries.Edit(gallery);
  if (entry.subjects.Find(subject)->learned) --entry.learned_count;
  SetSubjectTimes(entry, subject, 0, 0);
  entry.subjects.Erase(subject);
}

void Snapshot::EmptyGallery(GalleryId gallery) {
  const v1::GalleryRecord record = GalleryRecord(gallery);
  galleries.Erase(gallery);
  Put(record);
}

const SubjectEntry* Snapshot::FindSubject(GalleryId gallery, SubjectId subject) const {
  const GalleryEntry* const entry = galleries.Find(gallery);
  return entry != nullptr ? entry->subjects.Find(subject) : nullptr;
}

const FaceEntry* Snapshot::FindFace(GalleryId gallery, SubjectId subject, FaceId face) const {
  const SubjectEntry* const entry = FindSubject(gallery, subject);
  return entry != nullptr ? entry->FindFace(face) : nullptr;
}

int64_t Snapshot::FindModel(std::string_view model_id) const {
  int64_t found = 0;
  models.ForEach(0, [&](int64_t id, const v1::ModelInfo& info) {
    if (info.model_id() == model_id) found = id;
    return found == 0;
  });
  return found;
}

size_t Snapshot::FaceCount() const {
  size_t count = 0;
  galleries.ForEach(0, [&](GalleryId, const GalleryEntry& gallery) {
    count += gallery.face_count;
    return true;
  });
  return count;
}

v1::GalleryRecord Snapshot::GalleryRecord(GalleryId gallery) const {
  const GalleryEntry& entry = *galleries.Find(gallery);
  v1::GalleryRecord record;
  record.set_id(gallery);
  record.set_name(entry.name);
  record.set_weights_only(entry.weights_only);
  record.set_last_learned(entry.last_learned);
  record.set_create_time(entry.create_time);
  v1::Retention& retention = *record.mutable_retention();
  retention.set_event_seconds(entry.retention.event_seconds);
  retention.set_learned_seconds(entry.retention.learned_seconds);
  retention.set_keep_event_crops(entry.retention.keep_event_crops);
  return record;
}

v1::SubjectRecord Snapshot::SubjectRecord(GalleryId gallery, SubjectId subject) const {
  const SubjectEntry& entry = *FindSubject(gallery, subject);
  v1::SubjectRecord record;
  record.set_id(subject);
  record.set_gallery(gallery);
  record.set_name(entry.name);
  for (const auto& [key, value] : entry.metadata) {
    (*record.mutable_metadata()->mutable_entries())[key] = value;
  }
  record.set_learned(entry.learned);
  record.set_expire_time(entry.expire_time);
  record.set_last_learn_time(entry.last_learn_time);
  record.set_create_time(entry.create_time);
  return record;
}

}  // namespace facespace
