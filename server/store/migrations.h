// The schema of both databases, as numbered migrations. docs/storage.md describes the tables.

#ifndef FACESPACE_SERVER_STORE_MIGRATIONS_H_
#define FACESPACE_SERVER_STORE_MIGRATIONS_H_

#include <cstdint>
#include <span>
#include <string_view>

#include "absl/status/status.h"
#include "server/store/sql.h"

namespace facespace {

// Takes a store from format `version` - 1 to `version`. A released migration is never edited.
struct Migration {
  int64_t version = 0;
  const char* sqlite_script = nullptr;    // Any number of statements.
  const char* postgres_script = nullptr;  // One statement, such as a DO block.
};

// This release's migrations, numbered from 1. Format 0 is an empty database.
std::span<const Migration> GetMigrations();

// Applies the `migrations` that the database lacks, all in one transaction, so a failure or a crash
// leaves it in its old format. Fails with FORMAT_TOO_NEW or a database error, naming
// `database_name`.
absl::Status MigrateSchema(Sql& sql, std::span<const Migration> migrations,
                           std::string_view database_name);

}  // namespace facespace

#endif  // FACESPACE_SERVER_STORE_MIGRATIONS_H_
