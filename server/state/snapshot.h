// The server's in-memory state at one revision.

#ifndef FACESPACE_SERVER_STATE_SNAPSHOT_H_
#define FACESPACE_SERVER_STATE_SNAPSHOT_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "core/gallery/gallery.h"
#include "facespace/v1/records.pb.h"
#include "server/state/named_map.h"
#include "server/state/time_index.h"

namespace facespace {

using GalleryId = int64_t;

inline constexpr char kDefaultGallery[] = "default";

struct FaceEntry {
  FaceId id = 0;
  int64_t digest = 0;
  bool has_crop = false;
};

struct SubjectEntry {
  const FaceEntry* FindFace(FaceId id) const;

  std::string name;
  std::vector<std::pair<std::string, std::string>> metadata;
  absl::InlinedVector<FaceEntry, 1> faces;  // In order of id.
  int64_t create_time = 0;
  int64_t expire_time = 0;      // As in SubjectRecord.
  int64_t last_learn_time = 0;  // Likewise.
  bool learned = false;
};

// A v1::Retention with its defaults resolved. A period of 0 means for ever.
struct RetentionPolicy {
  static constexpr int64_t kDefaultSeconds = int64_t{30} * 24 * 60 * 60;

  int64_t event_seconds = kDefaultSeconds;
  int64_t learned_seconds = kDefaultSeconds;
  bool keep_event_crops = true;
};

// Whether each period is from 0 to 100 years.
bool IsValidRetention(const v1::Retention& retention);

struct GalleryEntry {
  // When `subject` is erased, or 0 for never.
  int64_t GetExpireTime(const SubjectEntry& subject) const;
  // Returns up to `max_count` subjects whose GetExpireTime is at most `now`.
  std::vector<SubjectId> ListExpiredSubjects(int64_t now, size_t max_count) const;

  std::string name;
  bool weights_only = false;
  int64_t last_learned = 0;
  int64_t create_time = 0;
  RetentionPolicy retention;
  NamedMap<SubjectEntry, /*IndexesFoldedNames=*/true> subjects;
  TimeIndex by_expire_time;
  TimeIndex by_last_learn_time;  // Only the subjects without an `expire_time`.
  size_t learned_count = 0;
  size_t face_count = 0;
  size_t cropless_count = 0;             // Faces that cannot be re-projected.
  std::shared_ptr<const Gallery> index;  // Updated only when the snapshot is published.
};

struct KeyEntry {
  std::string name;  // The key's hash.
  std::shared_ptr<const v1::KeyRecord> record;
};

// Copies are independent and share unchanged data. A published snapshot is immutable.
struct Snapshot {
  // Each inserts a record, or replaces the one with its id. The records that it refers to must be
  // present.
  void Put(const v1::ModelRecord& record);
  void Put(const v1::GalleryRecord& record);
  void Put(const v1::SubjectRecord& record);
  void Put(const v1::FaceRecord& record);
  void Put(const v1::KeyRecord& record);

  void EraseFace(GalleryId gallery, SubjectId subject, FaceId face);
  void EraseSubject(GalleryId gallery, SubjectId subject);
  void EmptyGallery(GalleryId gallery);

  // Null if absent.
  const SubjectEntry* FindSubject(GalleryId gallery, SubjectId subject) const;
  const FaceEntry* FindFace(GalleryId gallery, SubjectId subject, FaceId face) const;

  // The ModelRecord.id of the stored model with this hash, or 0.
  int64_t FindModel(std::string_view model_id) const;

  size_t FaceCount() const;

  // The inverse of Put, for entries that are present.
  v1::GalleryRecord GalleryRecord(GalleryId gallery) const;
  v1::SubjectRecord SubjectRecord(GalleryId gallery, SubjectId subject) const;

  v1::HeadRecord head;
  std::shared_ptr<const Model> model;
  std::shared_ptr<const Gallery> empty_gallery;  // Under `model`.
  IdMap<v1::ModelInfo> models;
  NamedMap<GalleryEntry> galleries;
  NamedMap<KeyEntry> keys;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_SNAPSHOT_H_
