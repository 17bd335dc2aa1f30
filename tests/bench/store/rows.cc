#include "tests/bench/store/rows.h"

#include <fcntl.h>
#include <sqlite3.h>
#include <unistd.h>

#include <memory>
#include <stdexcept>
#include <vector>

#include "proto/text.h"

namespace facespace {
namespace {

// A SQLite connection with one prepared statement.
class BareSqlite {
 public:
  BareSqlite(const std::filesystem::path& file, const char* setup, const char* statement) {
    sqlite3_open_v2(file.c_str(), &database_,
                    SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, nullptr);
    Run(setup);
    Expect(sqlite3_prepare_v2(database_, statement, -1, &statement_, nullptr) == SQLITE_OK);
  }
  ~BareSqlite() {
    sqlite3_finalize(statement_);
    sqlite3_close(database_);
  }

  void Run(const char* sql) {
    Expect(sqlite3_exec(database_, sql, nullptr, nullptr, nullptr) == SQLITE_OK);
  }
  void Expect(bool success) {
    if (!success) throw std::runtime_error(sqlite3_errmsg(database_));
  }
  sqlite3_stmt* statement() { return statement_; }

 private:
  sqlite3* database_ = nullptr;
  sqlite3_stmt* statement_ = nullptr;
};

}  // namespace

std::string GetRowName(int row) { return Cat("person ", row); }

// Uses a cheap generator, because the client shares the cores with the server.
std::array<float, kRowWeights> MakeRowWeights(int row) {
  std::array<float, kRowWeights> weights{};
  uint64_t state = (row + 1) * uint64_t{0x9E3779B97F4A7C15};
  for (float& weight : weights) {
    state = (state ^ state >> 29) * 6364136223846793005 + 1442695040888963407;
    weight = 0.3F * (static_cast<float>(state >> 40) / (1 << 24) - 0.5F);
  }
  return weights;
}

void WriteBareRows(const std::filesystem::path& file, int rows) {
  BareSqlite sqlite(
      file,
      "PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
      "CREATE TABLE faces (id INTEGER PRIMARY KEY, name TEXT, weights BLOB)",
      "INSERT INTO faces (name, weights) VALUES (?, ?)");
  for (int row = 0; row < rows; ++row) {
    if (row % kRowsPerCommit == 0) sqlite.Run("BEGIN");
    const std::string name = GetRowName(row);
    const auto weights = MakeRowWeights(row);
    sqlite3_bind_text(sqlite.statement(), 1, name.c_str(), -1, SQLITE_STATIC);
    sqlite3_bind_blob(sqlite.statement(), 2, weights.data(), sizeof(weights), SQLITE_STATIC);
    sqlite.Expect(sqlite3_step(sqlite.statement()) == SQLITE_DONE);
    sqlite3_reset(sqlite.statement());
    if ((row + 1) % kRowsPerCommit == 0 || row + 1 == rows) sqlite.Run("COMMIT");
  }
}

void ReadBareRows(const std::filesystem::path& file, int rows) {
  BareSqlite sqlite(file, "", "SELECT name, weights FROM faces");
  std::vector<std::string> names;
  std::vector<float> weights;
  names.reserve(rows);
  weights.reserve(size_t{kRowWeights} * rows);
  while (sqlite3_step(sqlite.statement()) == SQLITE_ROW) {
    names.emplace_back(reinterpret_cast<const char*>(sqlite3_column_text(sqlite.statement(), 0)));
    const auto* const row = static_cast<const float*>(sqlite3_column_blob(sqlite.statement(), 1));
    weights.insert(weights.end(), row, row + kRowWeights);
  }
  sqlite.Expect(std::ssize(names) == rows);
}

void EvictFromCache(const std::filesystem::path& directory) {
  for (const auto& entry : std::filesystem::recursive_directory_iterator(directory)) {
    const int file = open(entry.path().c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0) continue;
    fdatasync(file);
    posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED);
    close(file);
  }
}

}  // namespace facespace
