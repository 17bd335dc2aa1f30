// Sample stores and helpers for the tests of server/store.

#ifndef FACESPACE_TESTS_SERVER_STORE_FIXTURES_H_
#define FACESPACE_TESTS_SERVER_STORE_FIXTURES_H_

#include <sqlite3.h>

#include <filesystem>
#include <string>
#include <vector>

#include "core/base/file.h"
#include "server/store/store.h"
#include "tests/service/test_postgres.h"
#include "tests/support/status.h"

namespace facespace {

enum class Backend { kSqlite, kPostgres };

inline std::filesystem::path GetFormat1Sample(const char* name) {
  return std::filesystem::path(FACESPACE_SAMPLES) / "0.1" / name;
}

inline std::string ReadWholeFile(const std::filesystem::path& path) {
  return ValueOrThrow(ReadFile(path, size_t{1} << 30));
}

// Runs `script` on a connection of its own, and returns the first column of the last row.
inline std::string RunSqlite(const std::filesystem::path& path, const std::string& script) {
  sqlite3* connection = nullptr;
  sqlite3_open(path.c_str(), &connection);
  std::string value;
  const auto keep_value = [](void* result, int, char** values, char**) {
    *static_cast<std::string*>(result) = values[0] != nullptr ? values[0] : "";
    return 0;
  };
  const int code = sqlite3_exec(connection, script.c_str(), keep_value, &value, nullptr);
  const std::string message = sqlite3_errmsg(connection);
  sqlite3_close(connection);
  if (code != SQLITE_OK) throw std::runtime_error(message);
  return value;
}

// Every record of the store, with its crops, weights and model files.
inline std::vector<v1::Record> ReadAllRecords(Store& store) {
  std::vector<v1::Record> records;
  ValueOrThrow(store.Read([&](Connection& connection) {
    connection.Scan({}, [&](const v1::Record& record) {
      records.push_back(record);
      return absl::OkStatus();
    });
  }));
  return records;
}

inline std::string SerializeAllRecords(Store& store) {
  std::string bytes;
  for (const v1::Record& record : ReadAllRecords(store)) bytes += record.SerializeAsString();
  return bytes;
}

// An empty location for a store, in either database.
class BackendTest : public testing::TestWithParam<Backend> {
 protected:
  bool is_sqlite() const { return GetParam() == Backend::kSqlite; }

  absl::StatusOr<std::unique_ptr<Store>> OpenStore(const FormatOptions& format = {}) const {
    return Store::Open(directory_.path(), url_, format);
  }

  // Runs `sql` behind the store's back.
  std::string RunSql(const std::string& sql) const {
    if (is_sqlite()) return RunSqlite(GetDatabasePath(directory_.path()), sql);
    const std::string output = TestPostgres::Ask(url_ + "&options=-csearch_path%3Dfacespace", sql);
    return output.substr(0, output.find('\n'));
  }

  const TempDir directory_;
  const std::string url_ = is_sqlite() ? "" : TestPostgres::Shared().CreateDatabase();
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_SERVER_STORE_FIXTURES_H_
