// Schema migrations, applied to the stores that release 0.1 wrote.

#include "server/store/migrations.h"

#include "tests/server/store/fixtures.h"

namespace facespace {
namespace {

class MigrationTest : public BackendTest {
 protected:
  MigrationTest() {
    if (is_sqlite()) {
      ValueOrThrow(WriteFileAtomically(GetDatabasePath(directory_.path()),
                                       ReadWholeFile(GetFormat1Sample("facespace.db"))));
      return;
    }
    const ProcessResult result = RunProgram({"/usr/bin/psql", "-Xq", "-vON_ERROR_STOP=1", "-f",
                                             GetFormat1Sample("postgres.sql"), url_});
    if (result.exit_code != 0) throw std::runtime_error(result.err);
  }

  // Appends a migration after this release's, and returns the options that apply them all.
  FormatOptions AddMigration(const char* script) {
    migrations_.push_back({migrations_.back().version + 1, script, script});
    return {.migrations = migrations_};
  }

  int64_t ReadVersion() const {
    return std::stoi(RunSql(is_sqlite() ? "PRAGMA user_version" : "SELECT version FROM format"));
  }

  std::vector<Migration> migrations_{GetMigrations().begin(), GetMigrations().end()};
};

TEST(Migrations, AreNumberedFromOneWithoutGaps) {
  for (int64_t expected = 1; const Migration& migration : GetMigrations()) {
    EXPECT_EQ(migration.version, expected++);
  }
}

TEST_P(MigrationTest, Format1OpensWithEveryRecord) {
  const std::vector<v1::Record> records = ReadAllRecords(*ValueOrThrow(OpenStore()));
  EXPECT_EQ(ReadVersion(), GetMigrations().back().version);
  size_t index = 0;
  ValueOrThrow(ReadArchive(GetFormat1Sample("backup"), [&](v1::Record expected) {
    if (expected.has_head()) expected.mutable_head()->set_archive_kind(v1::ARCHIVE_KIND_BACKUP);
    EXPECT_EQ(records.at(index++).SerializeAsString(), expected.SerializeAsString());
    return absl::OkStatus();
  }));
  EXPECT_EQ(index, records.size());
}

// Format 1 has no times, so its learned subjects are exempt from retention.
TEST_P(MigrationTest, Format1GetsNoExpiryTimes) {
  RunSql("UPDATE subjects SET learned = 1, create_time = 1");
  int learned_count = 0;
  for (const v1::Record& record : ReadAllRecords(*ValueOrThrow(OpenStore()))) {
    learned_count += record.subject().learned() ? 1 : 0;
    EXPECT_EQ(record.subject().expire_time(), 0);
    EXPECT_EQ(record.subject().last_learn_time(), 0);
  }
  EXPECT_EQ(learned_count, 3);
}

TEST_P(MigrationTest, AppliesEachPendingMigrationOnceAndInOrder) {
  const std::string records = SerializeAllRecords(*ValueOrThrow(OpenStore()));
  AddMigration("CREATE TABLE added (id bigint)");
  const FormatOptions format = AddMigration("INSERT INTO added SELECT id FROM subjects");
  for (int start = 0; start < 2; ++start) {
    EXPECT_EQ(SerializeAllRecords(*ValueOrThrow(OpenStore(format))), records);
    EXPECT_EQ(ReadVersion(), migrations_.back().version);
    EXPECT_EQ(RunSql("SELECT count(*) FROM added"), "3");
  }
  EXPECT_TRUE(FailsWith(OpenStore(), v1::FORMAT_TOO_NEW, "later release"));
}

TEST_P(MigrationTest, AFailureRollsBackAllPendingMigrations) {
  AddMigration("DROP TABLE crops");
  EXPECT_TRUE(
      FailsWith(OpenStore(AddMigration("DROP TABLE absent")), v1::STORAGE_FAILED, "absent"));
  EXPECT_EQ(ReadVersion(), 1);
  EXPECT_EQ(RunSql("SELECT count(*) FROM crops"), "8");
}

INSTANTIATE_TEST_SUITE_P(Backends, MigrationTest,
                         testing::Values(Backend::kSqlite, Backend::kPostgres));

}  // namespace
}  // namespace facespace
