#include "server/store/sqlite.h"

#include <sqlite3.h>
#include <sys/stat.h>

#include <algorithm>
#include <cerrno>
#include <string>

#include "core/base/file.h"
#include "proto/errors.h"
#include "server/store/scrubbing_vfs.h"

namespace facespace {
namespace {

constexpr int kBusyTimeoutMs = 5000;

class SqliteRow final : public Sql::Row {
 public:
  explicit SqliteRow(sqlite3_stmt* statement) : statement_(statement) {}

  int64_t Integer(int column) const override { return sqlite3_column_int64(statement_, column); }

  std::string_view Bytes(int column) const override {
    const void* const data = sqlite3_column_blob(statement_, column);
    if (data == nullptr) return "";
    return {static_cast<const char*>(data),
            static_cast<size_t>(sqlite3_column_bytes(statement_, column))};
  }

 private:
  sqlite3_stmt* statement_;
};

}  // namespace

bool HasWriteAheadLog(const std::filesystem::path& path) {
  std::error_code error;
  const std::string log = std::filesystem::weakly_canonical(path, error).string() + "-wal";
  return std::filesystem::file_size(log, error) > 0 && !error;
}

Sqlite::Sqlite(const std::filesystem::path& path) {
  // An absolute path keeps a directory named "file:…" from being parsed as a URI.
  Check(sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &connection_,
                        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, RegisterScrubbingVfs()));
  sqlite3_busy_timeout(connection_, kBusyTimeoutMs);
}

Sqlite::~Sqlite() {
  for (const auto& [sql, statement] : statements_) sqlite3_finalize(statement);
  sqlite3_close(connection_);
}

absl::Status Sqlite::RecordFileIdentities() {
  const std::string database = sqlite3_db_filename(connection_, "main");
  for (const std::string& path : {database, database + "-wal"}) {
    struct stat file_status{};
    if (stat(path.c_str(), &file_status) != 0) return FileError("open", path);
    files_.push_back({path, file_status.st_dev, file_status.st_ino});
  }
  return absl::OkStatus();
}

absl::Status Sqlite::CheckFiles() const {
  for (const FileIdentity& file : files_) {
    struct stat file_status{};
    const bool is_log = &file != files_.data();
    if (stat(file.path.c_str(), &file_status) != 0 || file_status.st_dev != file.device ||
        file_status.st_ino != file.inode || (file_status.st_size == 0 && !is_log)) {
      return Error(v1::STORAGE_FAILED, file.path,
                   " was removed, replaced or emptied while the server was running, so nothing "
                   "more can be stored");
    }
  }
  return absl::OkStatus();
}

void Sqlite::Begin(bool writes) {
  is_writing_ = writes;
  Run("BEGIN");
}

void Sqlite::Commit() {
  if (is_writing_) Fail(CheckFiles());
  Sql::Commit();
}

void Sqlite::RunScript(const char* script) {
  if (status().ok()) Check(sqlite3_exec(connection_, script, nullptr, nullptr, nullptr));
}

void Sqlite::WriteFormatVersion(int64_t version) {
  RunScript(Cat("PRAGMA user_version = ", version).c_str());  // A pragma takes no parameters.
}

void Sqlite::RollBack() {
  if (sqlite3_get_autocommit(connection_) == 0) {
    sqlite3_exec(connection_, "ROLLBACK", nullptr, nullptr, nullptr);
  }
}

bool Sqlite::Purge() {
  if (!status().ok()) return false;
  sqlite3_busy_timeout(connection_, 0);
  const int code =
      sqlite3_wal_checkpoint_v2(connection_, nullptr, SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
  if (code != SQLITE_BUSY) Check(code);
  sqlite3_busy_timeout(connection_, kBusyTimeoutMs);
  // A cached page may hold stale rows in its unallocated region, and would copy them to the next
  // log.
  sqlite3_db_release_memory(connection_);
  return code == SQLITE_OK;
}

sqlite3_stmt* Sqlite::Prepare(const char* sql) {
  sqlite3_stmt*& statement = statements_[sql];
  if (statement == nullptr) {
    // SQLite numbers $N parameters by first occurrence, but ?N parameters by N.
    std::string text = sql;
    std::ranges::replace(text, '$', '?');
    Check(sqlite3_prepare_v3(connection_, text.c_str(), -1, SQLITE_PREPARE_PERSISTENT, &statement,
                             nullptr));
  }
  return statement;
}

void Sqlite::Bind(sqlite3_stmt* statement, int index, int64_t number) {
  Check(sqlite3_bind_int64(statement, index, number));
}

void Sqlite::Bind(sqlite3_stmt* statement, int index, std::string_view text) {
  Check(sqlite3_bind_text64(statement, index, text.empty() ? "" : text.data(), text.size(),
                            SQLITE_STATIC, SQLITE_UTF8));
}

void Sqlite::Bind(sqlite3_stmt* statement, int index, Blob blob) {
  Check(sqlite3_bind_blob64(statement, index, blob.bytes.empty() ? "" : blob.bytes.data(),
                            blob.bytes.size(), SQLITE_STATIC));
}

void Sqlite::Execute(const char* sql, std::span<const Parameter> parameters,
                     const RowVisitor* visit) {
  sqlite3_stmt* const statement = Prepare(sql);
  if (statement == nullptr) return;
  for (int i = 0; i < std::ssize(parameters); ++i) {
    std::visit([&](auto value) { Bind(statement, i + 1, value); }, parameters[i]);
  }
  while (status().ok()) {
    const int code = sqlite3_step(statement);
    if (code == SQLITE_DONE) break;
    if (code != SQLITE_ROW) {
      Check(code);
    } else if (visit != nullptr) {
      (*visit)(SqliteRow(statement));
    }
  }
  sqlite3_reset(statement);
}

void Sqlite::Check(int code) {
  if (code == SQLITE_OK) return;
  const int cause = code == SQLITE_IOERR ? sqlite3_system_errno(connection_) : 0;
  if (code == SQLITE_FULL || cause == ENOSPC || cause == EDQUOT) {
    Fail(Error(v1::DISK_FULL, "the disk that holds the store is full"));
  } else if (code == SQLITE_BUSY) {
    Fail(Error(v1::STORAGE_FAILED, "another process has locked the store; end its transaction"));
  } else if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) {
    Fail(Error(v1::STORAGE_FAILED, "the store is damaged or truncated (",
               sqlite3_errmsg(connection_), "); restore a backup with `facespace-server restore`"));
  } else {
    Fail(Error(v1::STORAGE_FAILED, "the store failed: ", sqlite3_errmsg(connection_)));
  }
}

}  // namespace facespace
