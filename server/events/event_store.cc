#include "server/events/event_store.h"

#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <string>
#include <utility>

#include "absl/strings/str_replace.h"
#include "core/base/file.h"
#include "proto/errors.h"
#include "server/store/postgres.h"
#include "server/store/sqlite.h"

namespace facespace::events {
namespace {

constexpr int64_t kEventFormatVersion = 1;
constexpr size_t kMaxIdleReaders = 4;
constexpr std::chrono::seconds kEventStatementTimeout(10);
constexpr std::chrono::seconds kDutyStatementTimeout(3);

constexpr char kEventSqliteSettings[] = R"(
  PRAGMA page_size = 16384;
  PRAGMA journal_mode = WAL;
  PRAGMA journal_size_limit = 67108864;
  PRAGMA secure_delete = ON;
  PRAGMA temp_store = MEMORY;
)";

// No index holds user text, because only table pages are scrubbed. A topic holds ids.
constexpr char kEventTables[] = R"(
  CREATE TABLE event_head (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
  CREATE TABLE events (id INTEGER PRIMARY KEY, gallery INTEGER NOT NULL, camera INTEGER NOT NULL,
                       subject INTEGER NOT NULL, named INTEGER NOT NULL, sequence INTEGER NOT NULL,
                       verdict_sequence INTEGER NOT NULL, end_sequence INTEGER NOT NULL,
                       details BLOB NOT NULL);
  CREATE INDEX events_by_gallery ON events (gallery, id);
  CREATE INDEX events_by_gallery_named ON events (gallery, named, id);
  CREATE INDEX events_by_gallery_subject ON events (gallery, subject, id);
  CREATE INDEX events_by_camera ON events (camera, id);
  CREATE INDEX events_by_camera_named ON events (camera, named, id);
  CREATE INDEX events_by_camera_subject ON events (camera, subject, id);
  CREATE INDEX events_by_sequence ON events (sequence);
  CREATE INDEX events_by_verdict_sequence ON events (verdict_sequence);
  CREATE INDEX events_by_end_sequence ON events (end_sequence);
  CREATE TABLE event_crops (id INTEGER PRIMARY KEY, png BLOB NOT NULL);
  CREATE TABLE event_weights (id INTEGER PRIMARY KEY, gallery INTEGER NOT NULL,
                              record BLOB NOT NULL);
  CREATE INDEX event_weights_by_gallery ON event_weights (gallery, id);
  CREATE TABLE cameras (id INTEGER PRIMARY KEY, gallery INTEGER NOT NULL, record BLOB NOT NULL);
  CREATE TABLE webhooks (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
  CREATE TABLE retained_topics (topic BLOB PRIMARY KEY);
)";

// Statistics would retain samples of erased values. Without them the planner also takes every
// filter to be selective, and so always uses the index that has all of a query's columns.
constexpr char kPostgresColumnSettings[] = R"(
  ALTER TABLE events ALTER gallery SET STATISTICS 0, ALTER camera SET STATISTICS 0,
                     ALTER subject SET STATISTICS 0, ALTER named SET STATISTICS 0,
                     ALTER details SET STATISTICS 0;
  ALTER TABLE event_crops ALTER png SET STORAGE EXTERNAL, ALTER png SET STATISTICS 0;
  ALTER TABLE event_weights ALTER gallery SET STATISTICS 0, ALTER record SET STATISTICS 0;
  ALTER TABLE cameras ALTER record SET STATISTICS 0;
  ALTER TABLE webhooks ALTER record SET STATISTICS 0;
)";

absl::Status CreateEventTables(Sql& sql) {
  static const std::string kPostgresScript = Cat(
      "DO $$ BEGIN", absl::StrReplaceAll(kEventTables, {{"INTEGER", "bigint"}, {"BLOB", "bytea"}}),
      kPostgresColumnSettings, "END $$");
  sql.Begin(/*writes=*/true);  // Serialises replicas that start together.
  sql.RunScript("CREATE TABLE IF NOT EXISTS event_format (version bigint PRIMARY KEY)");
  const int64_t version = sql.QueryInteger("SELECT max(version) FROM event_format");
  if (version > kEventFormatVersion) {
    sql.Fail(Error(v1::FORMAT_TOO_NEW, "format ", version,
                   " was written by a later release of facespace; this one reads up to format ",
                   kEventFormatVersion));
  } else if (version == 0) {
    sql.RunScript(sql.shared() ? kPostgresScript.c_str() : kEventTables);
    sql.Run("INSERT INTO event_format VALUES ($1)", kEventFormatVersion);
  }
  sql.Commit();
  sql.RollBack();
  return sql.TakeStatus();
}

// SQLite would create the file world-readable. The write-ahead log inherits this mode.
absl::Status CreatePrivateFile(const std::filesystem::path& path) {
  const int descriptor = open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
  if (descriptor < 0) return errno == EEXIST ? absl::OkStatus() : FileError("create", path);
  close(descriptor);
  return absl::OkStatus();
}

bool IsPresent(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::symlink_status(path, ignored).type() !=
         std::filesystem::file_type::not_found;
}

}  // namespace

DutyLock::DutyLock(const Store& store, ReplicaDuty duty) : duty_(duty) {
  if (store.shared()) sql_ = std::make_unique<Postgres>(store.database(), kDutyStatementTimeout);
}

bool DutyLock::TryAcquire() {
  if (!sql_) return true;
  const int64_t is_acquired = sql_->QueryInteger(
      "SELECT pg_try_advisory_lock(x'46435350'::int, $1::int)::int::bigint, "
      "set_config('idle_session_timeout', '20s', false)",
      std::to_underlying(duty_));
  return sql_->TakeStatus().ok() && is_acquired != 0;
}

EventStore::EventStore(const Store& store)
    : store_(store),
      path_(store.directory() / "events.db"),
      exists_(store.shared() || IsPresent(path_)) {}

std::unique_ptr<Sql> EventStore::Connect() const {
  if (store_.shared()) return std::make_unique<Postgres>(store_.database(), kEventStatementTimeout);
  auto sql = std::make_unique<Sqlite>(path_);
  sql->RunScript(kEventSqliteSettings);
  return sql;
}

absl::StatusOr<EventTables*> EventStore::OpenWriter() {
  if (writer_) return writer_.get();
  if (!store_.shared()) FS_RETURN_IF_ERROR(CreatePrivateFile(path_));
  std::unique_ptr<Sql> sql = Connect();
  absl::Status status = CreateEventTables(*sql);
  if (status.ok() && !sql->shared()) status = static_cast<Sqlite&>(*sql).RecordFileIdentities();
  {
    const std::lock_guard lock(mutex_);
    open_status_ = status;
  }
  FS_RETURN_IF_ERROR(status);
  writer_ = std::make_unique<EventTables>(std::move(sql), store_.codec());
  exists_ = true;
  return writer_.get();
}

absl::Status EventStore::Read(absl::FunctionRef<void(EventTables&)> read) {
  if (!exists_) return absl::OkStatus();
  std::unique_ptr<EventTables> reader;
  {
    const std::lock_guard lock(mutex_);
    FS_RETURN_IF_ERROR(Annotate(open_status_, "the event store"));
    if (!idle_readers_.empty()) {
      reader = std::move(idle_readers_.back());
      idle_readers_.pop_back();
    }
  }
  if (!reader) reader = std::make_unique<EventTables>(Connect(), store_.codec());
  reader->BeginReading();
  read(*reader);
  FS_RETURN_IF_ERROR(Annotate(reader->End(), "the event store"));
  const std::lock_guard lock(mutex_);
  if (idle_readers_.size() < kMaxIdleReaders) idle_readers_.push_back(std::move(reader));
  return absl::OkStatus();
}

}  // namespace facespace::events
