#include "server/store/schema.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/base/file.h"
#include "proto/errors.h"
#include "server/store/postgres.h"
#include "server/store/sqlite.h"

namespace facespace {
namespace {

constexpr int64_t kApplicationId = 0x46435350;  // "FCSP".
constexpr uintmax_t kMinPageBytes = 512;

// A write may wait for another replica's long transaction. Polling the change log takes no lock.
constexpr std::chrono::seconds kStatementTimeout(60);
constexpr std::chrono::seconds kPollTimeout(3);

constexpr char kSqliteSettings[] = R"(
  PRAGMA page_size = 16384;
  PRAGMA journal_mode = WAL;
  PRAGMA journal_size_limit = 67108864;
  PRAGMA synchronous = FULL;
  PRAGMA secure_delete = ON;
  PRAGMA temp_store = MEMORY;
)";

absl::Status MakeTruncationError(const std::filesystem::path& path, uintmax_t size) {
  return Error(v1::STORAGE_FAILED, path.string(), " is truncated or empty, at ", size,
               " bytes. Restore a backup with `facespace-server restore FILE --overwrite`, or move "
               "the data directory away to start a new store");
}

}  // namespace

absl::StatusOr<std::unique_ptr<Connection>> CreateSqlite(const std::filesystem::path& path,
                                                         const FormatOptions& format) {
  // SQLite would create the file world-readable. The write-ahead log inherits this mode.
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return FileError("create", path);
  close(descriptor);
  auto sql = std::make_unique<Sqlite>(path);
  sql->RunScript(kSqliteSettings);
  FS_RETURN_IF_ERROR(MigrateSchema(*sql, format.migrations, path.string()));
  return std::make_unique<Connection>(std::move(sql), *format.codec);
}

absl::StatusOr<std::unique_ptr<Connection>> OpenSqlite(const std::filesystem::path& path,
                                                       const FormatOptions& format) {
  std::error_code error;
  const uintmax_t size = std::filesystem::file_size(path, error);
  if (error) return Error(v1::STORAGE_FAILED, "cannot open ", path.string(), ": ", error.message());
  // SQLite would treat an empty file as a new database, and delete its write-ahead log.
  if (size < kMinPageBytes) return MakeTruncationError(path, size);
  const bool has_log = HasWriteAheadLog(path);

  auto sql = std::make_unique<Sqlite>(path);
  const int64_t table_count = sql->QueryInteger("SELECT count(*) FROM sqlite_schema");
  const int64_t application_id = sql->QueryInteger("PRAGMA application_id");
  const int64_t page_bytes = sql->QueryInteger("PRAGMA page_size");
  FS_RETURN_IF_ERROR(Annotate(sql->status(), path.string()));
  // SQLite detects missing pages, but pads a partial one with zeros. After a crash the log has it.
  if (table_count == 0 || (!has_log && size % page_bytes != 0))
    return MakeTruncationError(path, size);
  if (application_id != kApplicationId) {
    return Error(v1::STORAGE_FAILED, path.string(), " is another program's database");
  }
  sql->RunScript(kSqliteSettings);
  FS_RETURN_IF_ERROR(MigrateSchema(*sql, format.migrations, path.string()));
  FS_RETURN_IF_ERROR(sql->RecordFileIdentities());
  return std::make_unique<Connection>(std::move(sql), *format.codec);
}

absl::StatusOr<std::unique_ptr<Connection>> OpenPostgres(const std::string& url,
                                                         const FormatOptions& format) {
  auto sql = std::make_unique<Postgres>(url, kStatementTimeout);
  FS_RETURN_IF_ERROR(MigrateSchema(*sql, format.migrations, "PostgreSQL"));
  return std::make_unique<Connection>(std::move(sql), *format.codec);
}

std::unique_ptr<Connection> ConnectSqlite(const std::filesystem::path& path,
                                          const RecordCodec& codec) {
  auto sql = std::make_unique<Sqlite>(path);
  sql->RunScript(kSqliteSettings);
  return std::make_unique<Connection>(std::move(sql), codec);
}

std::unique_ptr<Connection> ConnectPostgres(const std::string& url, const RecordCodec& codec,
                                            bool use_poll_timeout) {
  return std::make_unique<Connection>(
      std::make_unique<Postgres>(url, use_poll_timeout ? kPollTimeout : kStatementTimeout), codec);
}

}  // namespace facespace
