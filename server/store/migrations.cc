#include "server/store/migrations.h"

#include "proto/errors.h"

namespace facespace {
namespace {

// No index holds user text, because only table pages are scrubbed. Crops and weights have their own
// tables, so that start-up reads no crops and a model change rewrites none.
constexpr char kSqliteFormat1[] = R"(
  CREATE TABLE head (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
  CREATE TABLE models (id INTEGER PRIMARY KEY, info BLOB NOT NULL, file BLOB NOT NULL);
  CREATE TABLE galleries (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
  CREATE TABLE keys (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
  CREATE TABLE subjects (id INTEGER PRIMARY KEY, gallery INTEGER NOT NULL, name TEXT NOT NULL,
                         metadata BLOB NOT NULL, learned INTEGER NOT NULL,
                         create_time INTEGER NOT NULL);
  CREATE TABLE faces (id INTEGER PRIMARY KEY, gallery INTEGER NOT NULL, subject INTEGER NOT NULL,
                      digest INTEGER NOT NULL, has_crop INTEGER NOT NULL,
                      create_time INTEGER NOT NULL);
  CREATE TABLE crops (face INTEGER PRIMARY KEY, png BLOB NOT NULL);
  CREATE TABLE weights (model_and_face INTEGER PRIMARY KEY, floats BLOB NOT NULL);
  CREATE TABLE audit (id INTEGER PRIMARY KEY, record BLOB NOT NULL);
  CREATE TABLE receipts (request BLOB NOT NULL UNIQUE, fingerprint INTEGER NOT NULL,
                         revision INTEGER NOT NULL, face INTEGER NOT NULL,
                         duplicate INTEGER NOT NULL, time INTEGER NOT NULL);
  PRAGMA application_id = 0x46435350;
)";

// The same tables and the change log. PNG files and floats do not compress, and column statistics
// would retain samples of erased values.
constexpr char kPostgresFormat1[] = R"(DO $$ BEGIN
  IF to_regnamespace('facespace') IS NULL THEN CREATE SCHEMA facespace; END IF;
  CREATE TABLE format AS SELECT 1::bigint AS version;
  CREATE TABLE head (id bigint PRIMARY KEY, record bytea NOT NULL);
  CREATE TABLE models (id bigint PRIMARY KEY, info bytea NOT NULL, file bytea NOT NULL);
  CREATE TABLE galleries (id bigint PRIMARY KEY, record bytea NOT NULL);
  CREATE TABLE keys (id bigint PRIMARY KEY, record bytea NOT NULL);
  CREATE TABLE subjects (id bigint PRIMARY KEY, gallery bigint NOT NULL, name bytea NOT NULL,
                         metadata bytea NOT NULL, learned bigint NOT NULL,
                         create_time bigint NOT NULL);
  CREATE TABLE faces (id bigint PRIMARY KEY, gallery bigint NOT NULL, subject bigint NOT NULL,
                      digest bigint NOT NULL, has_crop bigint NOT NULL,
                      create_time bigint NOT NULL);
  CREATE TABLE crops (face bigint PRIMARY KEY, png bytea NOT NULL);
  CREATE TABLE weights (model_and_face bigint PRIMARY KEY, floats bytea NOT NULL);
  CREATE TABLE audit (id bigint PRIMARY KEY, record bytea NOT NULL);
  CREATE TABLE receipts (request bytea PRIMARY KEY, fingerprint bigint NOT NULL,
                         revision bigint NOT NULL, face bigint NOT NULL,
                         duplicate bigint NOT NULL, time bigint NOT NULL);
  CREATE INDEX ON receipts (time);
  CREATE TABLE changes (revision bigint PRIMARY KEY, stamp bigint NOT NULL, ids bytea NOT NULL);
  ALTER TABLE subjects ALTER name SET STATISTICS 0, ALTER metadata SET STATISTICS 0;
  ALTER TABLE models ALTER file SET STORAGE EXTERNAL;
  ALTER TABLE crops ALTER png SET STORAGE EXTERNAL, ALTER png SET STATISTICS 0;
  ALTER TABLE weights ALTER floats SET STORAGE EXTERNAL, ALTER floats SET STATISTICS 0;
END $$)";

// The new columns default to 0, so nothing that is already stored expires.
constexpr char kSqliteFormat2[] = R"(
  ALTER TABLE subjects ADD expire_time INTEGER NOT NULL DEFAULT 0;
  ALTER TABLE subjects ADD last_learn_time INTEGER NOT NULL DEFAULT 0;
  CREATE TABLE origins (face INTEGER PRIMARY KEY, record BLOB NOT NULL);
)";

// Renaming a column of the change log stops the replicas of format 1 that are still running. They
// would erase a face and leave its origin.
constexpr char kPostgresFormat2[] = R"(DO $$ BEGIN
  ALTER TABLE subjects ADD expire_time bigint NOT NULL DEFAULT 0,
                       ADD last_learn_time bigint NOT NULL DEFAULT 0;
  ALTER TABLE changes RENAME stamp TO nonce;
  CREATE TABLE origins (face bigint PRIMARY KEY, record bytea NOT NULL);
  ALTER TABLE origins ALTER record SET STATISTICS 0;
END $$)";

constexpr Migration kMigrations[] = {
    {1, kSqliteFormat1, kPostgresFormat1},
    {2, kSqliteFormat2, kPostgresFormat2},
};

}  // namespace

std::span<const Migration> GetMigrations() { return kMigrations; }

absl::Status MigrateSchema(Sql& sql, std::span<const Migration> migrations,
                           std::string_view database_name) {
  sql.Begin(/*writes=*/true);  // Serialises replicas that start together.
  const int64_t stored_version = sql.ReadFormatVersion();
  const int64_t latest_version = migrations.back().version;
  if (stored_version > latest_version) {
    sql.Fail(Error(v1::FORMAT_TOO_NEW, "format ", stored_version,
                   " was written by a later release of facespace; this one reads up to format ",
                   latest_version));
  }
  for (const Migration& migration : migrations) {
    if (migration.version <= stored_version) continue;
    sql.RunScript(sql.shared() ? migration.postgres_script : migration.sqlite_script);
    sql.WriteFormatVersion(migration.version);
  }
  sql.Commit();
  sql.RollBack();
  return Annotate(sql.TakeStatus(), database_name);
}

}  // namespace facespace
