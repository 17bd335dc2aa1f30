// Validates the names and metadata in a request, and resolves names to galleries and subjects.

#ifndef FACESPACE_SERVER_APP_NAMES_H_
#define FACESPACE_SERVER_APP_NAMES_H_

#include <cstddef>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/auth/principal.h"
#include "server/state/transaction.h"

namespace facespace {

using TextMap = google::protobuf::Map<std::string, std::string>;

// Fails with LIMIT_EXCEEDED if `count` exceeds `limit`. `unit` names what is counted.
absl::Status CheckLimit(size_t count, size_t limit, std::string_view unit);

// Returns `text` in Unicode NFC. Fails if it is empty or too long, naming `field`.
absl::StatusOr<std::string> ReadName(std::string_view text, std::string_view field);

// As ReadName, but empty text names the default gallery.
absl::StatusOr<std::string> ReadGalleryName(std::string_view text);

// Every gallery lookup goes through this access check. Fails with GALLERY_FORBIDDEN or
// GALLERY_NOT_FOUND.
absl::StatusOr<GalleryId> FindGallery(const Snapshot& snapshot, const Principal& principal,
                                      std::string_view gallery);

// Stores `record` as a new gallery named `gallery`. Fails with GALLERY_EXISTS or LIMIT_EXCEEDED.
absl::StatusOr<GalleryId> AddGallery(Transaction& transaction, std::string_view gallery,
                                     v1::GalleryRecord record = {});

struct SubjectRef {
  GalleryId gallery = 0;
  SubjectId id = 0;
  const SubjectEntry* entry = nullptr;  // In the snapshot that was searched.
};

// Fails as FindGallery does, or with SUBJECT_NOT_FOUND.
absl::StatusOr<SubjectRef> FindSubject(const Snapshot& snapshot, const Principal& principal,
                                       std::string_view gallery, std::string_view subject,
                                       bool ignore_case = false);

// Returns 0 if there is no such subject. `name` came from ReadName.
SubjectId FindSubjectId(const GalleryEntry& gallery, std::string_view name, bool ignore_case);

// Fails unless a request's `expire_time` is 0 or in the future.
absl::Status CheckExpireTime(int64_t expire_time);

// Applies a request's `expire_time`. Returns whether `subject` changed.
bool SetExpireTime(int64_t expire_time, v1::SubjectRecord& subject);

absl::Status CheckSource(std::string_view source);

// Returns `entries` in Unicode NFC. Fails if they exceed the metadata limits.
absl::StatusOr<TextMap> ReadMetadata(const TextMap& entries);

// Merges `entries`, which came from ReadMetadata, into `subject`. Returns whether it changed.
absl::StatusOr<bool> SetMetadata(const TextMap& entries, v1::SubjectRecord& subject);

bool HasMetadata(const SubjectEntry& subject, const TextMap& entries);

void CopyMetadata(const SubjectEntry& subject, TextMap& destination);

// An upper bound on the serialised size of a Subject or Candidate message for `subject`.
size_t EstimateWireBytes(const SubjectEntry& subject);

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_NAMES_H_
