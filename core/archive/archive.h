// The archive file of backups and exports. docs/storage.md gives the format.

#ifndef FACESPACE_CORE_ARCHIVE_ARCHIVE_H_
#define FACESPACE_CORE_ARCHIVE_ARCHIVE_H_

#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <functional>
#include <span>
#include <string>

#include "absl/status/statusor.h"
#include "core/archive/record_codec.h"
#include "facespace/v1/records.pb.h"

namespace facespace {

inline std::span<const float> WeightsOf(const v1::FaceRecord& face) {
  return {face.weights().data(), static_cast<size_t>(face.weights_size())};
}

using RecordSink = std::function<absl::Status(const v1::Record&)>;

// Writes the records that `produce` passes to its sink, and flushes `file`. Errors name `path`.
absl::Status WriteArchive(std::FILE* file, const std::filesystem::path& path,
                          const std::function<absl::Status(const RecordSink&)>& produce,
                          const RecordCodec& codec = GetPlainCodec());

// Passes each record to `sink` after verifying its checksum and its order. Fails with DATA_INVALID,
// FORMAT_TOO_NEW, a file error or the sink's error, possibly after some records.
absl::Status ReadArchive(const std::filesystem::path& path, const RecordSink& sink,
                         const RecordCodec& codec = GetPlainCodec());

struct ArchiveScope {
  bool is_export = false;  // Otherwise it is a backup of a whole store.
  std::string gallery{};   // The name of an export's gallery.
};

// Derives an archive's scope from its records. An archive of release 0.1 does not record its kind,
// and counts as an export if it has one gallery, no key and no audit entry.
class ArchiveScopeDetector {
 public:
  void Add(const v1::Record& record);

  // Whether later records cannot change the scope.
  bool is_final() const {
    return is_backup_ || (kind_ == v1::ARCHIVE_KIND_EXPORT && gallery_count_ > 0);
  }
  ArchiveScope GetScope() const;

 private:
  v1::ArchiveKind kind_ = v1::ARCHIVE_KIND_UNSPECIFIED;
  bool is_backup_ = false;
  int gallery_count_ = 0;
  std::string gallery_;
};

// Reads no more of the archive than it needs. Fails as ReadArchive does.
absl::StatusOr<ArchiveScope> ReadArchiveScope(const std::filesystem::path& path,
                                              const RecordCodec& codec = GetPlainCodec());

}  // namespace facespace

#endif  // FACESPACE_CORE_ARCHIVE_ARCHIVE_H_
