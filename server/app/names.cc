#include "server/app/names.h"

#include <algorithm>
#include <ctime>

#include "core/base/unicode.h"
#include "proto/errors.h"
#include "server/app/limits.h"

namespace facespace {
namespace {

absl::Status CheckMetadataSize(const TextMap& entries) {
  FS_RETURN_IF_ERROR(CheckLimit(entries.size(), kMaxMetadataEntries, "metadata entries"));
  size_t bytes = 0;
  for (const auto& [key, value] : entries) bytes += key.size() + value.size();
  return CheckLimit(bytes, kMaxMetadataBytes, "bytes of metadata");
}

absl::StatusOr<std::string> NormalizeText(std::string_view text, std::string_view field) {
  std::optional<std::string> normalized = ToNfc(text);
  if (!normalized || text.contains('\0')) {
    return Error(v1::INVALID_REQUEST, field, " must be UTF-8 text without NUL characters");
  }
  return *std::move(normalized);
}

}  // namespace

absl::Status CheckLimit(size_t count, size_t limit, std::string_view unit) {
  if (count <= limit) return absl::OkStatus();
  return Error(v1::LIMIT_EXCEEDED, count, " ", unit, " are over the limit of ", limit);
}

absl::StatusOr<std::string> ReadName(std::string_view text, std::string_view field) {
  if (text.empty()) return Error(v1::INVALID_REQUEST, field, " is empty");
  // The limit is on the text as stored, which NFC can make three times shorter or longer.
  if (text.size() > 3 * kMaxNameBytes)
    return CheckLimit(text.size(), kMaxNameBytes, "bytes in a name");
  FS_ASSIGN_OR_RETURN(std::string name, NormalizeText(text, field));
  FS_RETURN_IF_ERROR(CheckLimit(name.size(), kMaxNameBytes, "bytes in a name"));
  return name;
}

absl::StatusOr<std::string> ReadGalleryName(std::string_view text) {
  return text.empty() ? kDefaultGallery : ReadName(text, "gallery");
}

absl::StatusOr<GalleryId> FindGallery(const Snapshot& snapshot, const Principal& principal,
                                      std::string_view gallery) {
  FS_ASSIGN_OR_RETURN(const std::string name, ReadGalleryName(gallery));
  const GalleryId id = snapshot.galleries.FindId(name);
  // Checked first, so that a limited key cannot learn which galleries exist.
  if (!principal.MayUse(id)) {
    return Error(v1::GALLERY_FORBIDDEN, "this key may not use the gallery \"", name, "\"");
  }
  if (id == 0) return Error(v1::GALLERY_NOT_FOUND, "there is no gallery \"", name, "\"");
  return id;
}

absl::StatusOr<GalleryId> AddGallery(Transaction& transaction, std::string_view gallery,
                                     v1::GalleryRecord record) {
  FS_ASSIGN_OR_RETURN(const std::string name, ReadName(gallery, "gallery"));
  const auto& galleries = transaction.snapshot().galleries;
  if (galleries.FindId(name) != 0) {
    return Error(v1::GALLERY_EXISTS, "gallery \"", name, "\" already exists");
  }
  FS_RETURN_IF_ERROR(CheckLimit(galleries.size() + 1, kMaxGalleries, "galleries"));
  record.set_name(name);
  return transaction.Put(std::move(record));
}

absl::StatusOr<SubjectRef> FindSubject(const Snapshot& snapshot, const Principal& principal,
                                       std::string_view gallery, std::string_view subject,
                                       bool ignore_case) {
  FS_ASSIGN_OR_RETURN(const GalleryId gallery_id, FindGallery(snapshot, principal, gallery));
  FS_ASSIGN_OR_RETURN(const std::string name, ReadName(subject, "subject"));
  const GalleryEntry& entry = *snapshot.galleries.Find(gallery_id);
  const SubjectId id = FindSubjectId(entry, name, ignore_case);
  if (id == 0) {
    return Error(v1::SUBJECT_NOT_FOUND, "subject \"", name, "\" was not found in gallery \"",
                 entry.name, "\"");
  }
  return SubjectRef{gallery_id, id, entry.subjects.Find(id)};
}

SubjectId FindSubjectId(const GalleryEntry& gallery, std::string_view name, bool ignore_case) {
  return ignore_case ? gallery.subjects.FindIdIgnoringCase(name) : gallery.subjects.FindId(name);
}

absl::Status CheckExpireTime(int64_t expire_time) {
  const int64_t now = std::time(nullptr);
  if (expire_time == 0 || (expire_time > now && expire_time <= kMaxUnixTime))
    return absl::OkStatus();
  return Error(v1::INVALID_REQUEST, "expire_time is ", expire_time,
               ", but must be 0 or a future time in seconds since 1970; the time is now ", now);
}

bool SetExpireTime(int64_t expire_time, v1::SubjectRecord& subject) {
  const bool is_changed = subject.expire_time() != expire_time || subject.last_learn_time() != 0;
  subject.set_expire_time(expire_time);
  subject.clear_last_learn_time();
  return is_changed;
}

absl::Status CheckSource(std::string_view source) {
  FS_RETURN_IF_ERROR(CheckLimit(source.size(), kMaxSourceBytes, "bytes of source"));
  return NormalizeText(source, "source").status();
}

absl::StatusOr<TextMap> ReadMetadata(const TextMap& entries) {
  FS_RETURN_IF_ERROR(CheckMetadataSize(entries));
  TextMap normalized;
  for (const auto& [key, value] : entries) {
    FS_ASSIGN_OR_RETURN(const std::string name, ReadName(key, "a metadata key"));
    FS_ASSIGN_OR_RETURN(normalized[name], NormalizeText(value, "a metadata value"));
  }
  return normalized;
}

absl::StatusOr<bool> SetMetadata(const TextMap& entries, v1::SubjectRecord& subject) {
  if (entries.empty()) return false;
  TextMap& stored = *subject.mutable_metadata()->mutable_entries();
  bool changed = false;
  for (const auto& [key, value] : entries) {
    changed = changed || !stored.contains(key) || stored.at(key) != value;
    stored[key] = value;
  }
  FS_RETURN_IF_ERROR(CheckMetadataSize(stored));
  return changed;
}

bool HasMetadata(const SubjectEntry& subject, const TextMap& entries) {
  return std::all_of(entries.begin(), entries.end(), [&](const auto& expected) {
    return std::ranges::any_of(subject.metadata, [&](const auto& entry) {
      return entry.first == expected.first && entry.second == expected.second;
    });
  });
}

void CopyMetadata(const SubjectEntry& subject, TextMap& destination) {
  for (const auto& [key, value] : subject.metadata) destination[key] = value;
}

size_t EstimateWireBytes(const SubjectEntry& subject) {
  constexpr size_t kScalarFieldBytes = 64;
  constexpr size_t kEntryFramingBytes = 12;
  size_t bytes = kScalarFieldBytes + subject.name.size();
  for (const auto& [key, value] : subject.metadata) {
    bytes += kEntryFramingBytes + key.size() + value.size();
  }
  return bytes;
}

}  // namespace facespace
