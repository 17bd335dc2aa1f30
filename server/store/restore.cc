#include "server/store/restore.h"

#include "proto/errors.h"
#include "server/store/data_directory.h"

namespace facespace {
namespace {

constexpr int kRecordsPerCommit = 10'000;

// Requires an open write transaction. A SQLite file commits periodically, to bound its log. If
// `replaces_data`, an export is refused: it lacks the other galleries, the keys and the audit
// trail.
absl::Status CopyRecords(const std::filesystem::path& archive, const RecordCodec& codec,
                         bool replaces_data, Connection& database) {
  int64_t model = 0;
  int64_t count = 0;
  ArchiveScopeDetector detector;
  const auto copy_record = [&](const v1::Record& record) {
    detector.Add(record);
    if (record.has_head()) {
      v1::HeadRecord head = record.head();
      head.clear_archive_kind();
      model = head.active_model();
      database.Put(head);
      database.AppendToLog(head.revision(), {});
    }
    if (record.has_model()) database.Put(record.model());
    if (record.has_gallery()) database.Put(record.gallery());
    if (record.has_subject()) database.Put(record.subject());
    if (record.has_face()) database.Put(record.face(), model);
    if (record.has_key()) database.Put(record.key());
    if (record.has_audit()) database.Put(record.audit());
    if (database.shared() || ++count % kRecordsPerCommit != 0) return database.status();
    absl::Status committed = database.End();
    database.BeginWriting();
    return committed;
  };
  FS_RETURN_IF_ERROR(ReadArchive(archive, copy_record, codec));
  const ArchiveScope scope = detector.GetScope();
  if (!replaces_data || !scope.is_export) return absl::OkStatus();
  return Error(
      v1::IN_USE, archive.string(), " is an export of the gallery \"", scope.gallery,
      "\", not a backup. Restoring it would erase the store's other galleries, keys and "
      "audit trail. Add it with `facespace import`, or restore it to a new directory or database");
}

// A store that cannot be read may have data.
bool MayHaveData(const std::filesystem::path& path, const FormatOptions& format) {
  const auto database = OpenSqlite(path, format);
  if (!database.ok()) return true;
  (*database)->BeginReading();
  const bool has_data = (*database)->HasUserData();
  return !(*database)->End().ok() || has_data;
}

}  // namespace

absl::Status Restore(const std::filesystem::path& archive, const std::filesystem::path& directory,
                     bool overwrite, const FormatOptions& format) {
  FS_ASSIGN_OR_RETURN(const auto lock, DirectoryLock::Acquire(directory));
  const std::filesystem::path target = GetDatabasePath(directory);
  const bool exists = std::filesystem::exists(target);
  if (exists && !overwrite) {
    return Error(
        v1::IN_USE, directory.string(),
        " already holds a store; choose another directory, or replace it with --overwrite");
  }
  const bool replaces_data = exists && MayHaveData(target, format);
  return InstallDatabase(directory, format, [&](Connection& database) {
    database.BeginWriting();
    FS_RETURN_IF_ERROR(CopyRecords(archive, *format.codec, replaces_data, database));
    return database.End();
  });
}

absl::Status RestoreToDatabase(const std::filesystem::path& archive, const std::string& url,
                               bool overwrite, const FormatOptions& format) {
  FS_ASSIGN_OR_RETURN(const auto database, OpenPostgres(url, format));
  database->BeginWriting();
  if (database->ReadLogEnd() != LogPosition() && !overwrite) {
    return Error(v1::IN_USE,
                 "the database already holds a store; choose another, or replace it with "
                 "--overwrite");
  }
  const bool replaces_data = database->HasUserData();
  database->DeleteEverything();
  FS_RETURN_IF_ERROR(CopyRecords(archive, *format.codec, replaces_data, *database));
  return database->End();
}

}  // namespace facespace
