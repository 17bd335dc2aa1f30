// Backup and Export.

#include <cstdio>
#include <memory>

#include "core/archive/archive.h"
#include "core/base/file.h"
#include "core/model/model_file.h"
#include "proto/errors.h"
#include "server/app/handlers.h"
#include "server/app/names.h"
#include "server/store/integrity.h"
#include "server/telemetry/log.h"

namespace facespace::app {
namespace {

constexpr size_t kChunkBytes = size_t{1} << 20;

// The archive is first written to an unlinked file. Streaming it from an open read transaction
// would let a slow client delay every erasure.
struct SpoolFile {
  std::shared_ptr<std::FILE> file;
  int64_t size_bytes = 0;
};

// The log may not contain names, so only the caller is told whose face it is.
absl::Status ReportCorruptFace(const Snapshot& snapshot, const v1::FaceRecord& face,
                               std::string_view problem) {
  const std::string message = Cat("face ", face.id(), " is damaged in the store: ", problem);
  Log(LogLevel::kError, message);
  const SubjectEntry* const subject = snapshot.FindSubject(face.gallery(), face.subject());
  if (subject == nullptr) return Error(v1::DATA_INVALID, message);
  return Error(v1::DATA_INVALID, message, ". It belongs to \"", subject->name, "\" in gallery \"",
               snapshot.galleries.Find(face.gallery())->name,
               "\". No archive was written: delete the face with `facespace face delete`, or "
               "restore an earlier backup");
}

// Scans the store into `sink`, and fails at a corrupt face or model. An archive's own checksums
// would otherwise certify the damage, and it would replace a good backup.
absl::Status ScanAndVerify(State& state, GalleryId gallery, const RecordSink& sink) {
  int64_t active_model = 0;
  int dimensions = 0;
  const auto verify = [&](const v1::Record& record) -> absl::Status {
    if (record.has_head()) active_model = record.head().active_model();
    if (record.has_model()) {
      const v1::ModelRecord& model = record.model();
      if (model.id() == active_model) dimensions = model.info().dimensions();
      if (!ReadModelFile(model.file()).ok()) {
        return Error(v1::STORAGE_FAILED, "model ", model.info().model_id(),
                     " is damaged in the store. No archive was written: delete the model with "
                     "`facespace model delete`, or restore an earlier backup");
      }
    }
    if (record.has_face()) {
      if (const auto problem = FindFaceCorruption(record.face(), dimensions)) {
        return ReportCorruptFace(*state.snapshot(), record.face(), *problem);
      }
    }
    return sink(record);
  };
  return state.store().Read(
      [&](Connection& connection) { connection.Scan({.gallery = gallery}, verify); });
}

absl::StatusOr<SpoolFile> WriteSpoolFile(State& state, GalleryId gallery) {
  const Store& store = state.store();
  SpoolFile spool;
  FS_ASSIGN_OR_RETURN(spool.file, OpenAnonymousFile(store.directory()));
  const auto scan = [&](const RecordSink& sink) { return ScanAndVerify(state, gallery, sink); };
  FS_RETURN_IF_ERROR(WriteArchive(spool.file.get(), store.directory(), scan, store.codec()));
  spool.size_bytes = ftello(spool.file.get());
  if (fseeko(spool.file.get(), 0, SEEK_SET) != 0) return FileError("read", store.directory());
  return spool;
}

absl::StatusOr<StreamItem<v1::ArchiveChunk>> ReadChunk(const SpoolFile& spool, Store& store) {
  v1::ArchiveChunk chunk;
  std::string& data = *chunk.mutable_data();
  data.resize(kChunkBytes);
  data.resize(std::fread(data.data(), 1, data.size(), spool.file.get()));
  if (data.empty()) return FileError("read", store.directory());
  chunk.set_total_bytes(spool.size_bytes);
  return StreamItem<v1::ArchiveChunk>{.response = std::move(chunk),
                                      .is_last = ftello(spool.file.get()) >= spool.size_bytes};
}

// A `gallery` of 0 selects the whole store.
absl::StatusOr<ResponseStream<v1::ArchiveChunk>> StreamArchive(State& state, GalleryId gallery) {
  FS_ASSIGN_OR_RETURN(const SpoolFile spool, WriteSpoolFile(state, gallery));
  return ResponseStream<v1::ArchiveChunk>{
      .next = [spool, &state](const Context&) { return ReadChunk(spool, state.store()); }};
}

}  // namespace

absl::StatusOr<ResponseStream<v1::ArchiveChunk>> Backup(const Context& context,
                                                        const v1::BackupRequest& /*request*/) {
  return StreamArchive(context.services.state, /*gallery=*/0);
}

absl::StatusOr<ResponseStream<v1::ArchiveChunk>> Export(const Context& context,
                                                        const v1::ExportRequest& request) {
  FS_ASSIGN_OR_RETURN(const GalleryId gallery,
                      FindGallery(*context.snapshot, context.principal, request.gallery()));
  return StreamArchive(context.services.state, gallery);
}

}  // namespace facespace::app
