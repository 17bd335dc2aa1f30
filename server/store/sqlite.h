// Sql on a SQLite file.

#ifndef FACESPACE_SERVER_STORE_SQLITE_H_
#define FACESPACE_SERVER_STORE_SQLITE_H_

#include <cstdint>
#include <filesystem>
#include <string>
#include <unordered_map>
#include <vector>

#include "server/store/sql.h"

struct sqlite3;
struct sqlite3_stmt;

namespace facespace {

// Whether the database at `path` has a non-empty write-ahead log.
bool HasWriteAheadLog(const std::filesystem::path& path);

class Sqlite final : public Sql {
 public:
  // The file must exist.
  explicit Sqlite(const std::filesystem::path& path);
  ~Sqlite() override;

  // Notes the inodes of the database and its log. From then on, a write fails to commit if either
  // path names another file: it would be lost at the next start.
  absl::Status RecordFileIdentities();

  bool shared() const override { return false; }
  void Begin(bool writes) override;
  void Commit() override;
  void RunScript(const char* script) override;
  int64_t ReadFormatVersion() override { return QueryInteger("PRAGMA user_version"); }
  void WriteFormatVersion(int64_t version) override;
  absl::Status CheckFiles() const override;
  void RollBack() override;
  // Checkpoints and truncates the write-ahead log, and drops the page cache.
  bool Purge() override;

 private:
  struct FileIdentity {
    std::string path;
    uint64_t device = 0;
    uint64_t inode = 0;
  };

  void Execute(const char* sql, std::span<const Parameter> parameters,
               const RowVisitor* visit) override;
  sqlite3_stmt* Prepare(const char* sql);
  void Bind(sqlite3_stmt* statement, int index, int64_t number);
  void Bind(sqlite3_stmt* statement, int index, std::string_view text);
  void Bind(sqlite3_stmt* statement, int index, Blob blob);
  void Check(int code);

  sqlite3* connection_ = nullptr;
  bool is_writing_ = false;
  std::vector<FileIdentity> files_;  // The database, then its log.
  std::unordered_map<const char*, sqlite3_stmt*> statements_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_SQLITE_H_
