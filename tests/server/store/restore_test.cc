#include "server/store/restore.h"

#include "tests/server/store/fixtures.h"

namespace facespace {
namespace {

class RestoreTest : public BackendTest {
 protected:
  absl::Status RestoreWithOverwrite(const std::filesystem::path& archive) const {
    return is_sqlite() ? Restore(archive, directory_.path(), true)
                       : RestoreToDatabase(archive, url_, true);
  }

  // Archives one gallery of the store, or with 0 all of it.
  std::filesystem::path SaveArchive(const char* name, int64_t gallery) const {
    const auto store = ValueOrThrow(OpenStore());
    const std::filesystem::path path = directory_ / name;
    ValueOrThrow(WriteFileAtomically(path, [&](std::FILE* file) {
      return WriteArchive(file, path, [&](const RecordSink& sink) {
        return store->Read(
            [&](Connection& connection) { connection.Scan({.gallery = gallery}, sink); });
      });
    }));
    return path;
  }
};

// Release 0.1 refuses any version above 1 in the same way.
TEST_P(RestoreTest, ArchivesHaveVersion2AndALaterOneIsRefused) {
  constexpr size_t kVersionOffset = 18;
  ValueOrThrow(RestoreWithOverwrite(GetFormat1Sample("backup")));
  const std::filesystem::path path = SaveArchive("archive", 0);
  std::string bytes = ReadWholeFile(path);
  EXPECT_EQ(bytes[kVersionOffset]++, 2);
  ValueOrThrow(WriteFileAtomically(path, bytes));
  EXPECT_TRUE(FailsWith(RestoreWithOverwrite(path), v1::FORMAT_TOO_NEW, "later release"));
}

TEST_P(RestoreTest, AnExportNeverReplacesData) {
  ValueOrThrow(RestoreWithOverwrite(GetFormat1Sample("backup")));
  const std::string records = SerializeAllRecords(*ValueOrThrow(OpenStore()));
  const int64_t gallery = std::stoi(RunSql("SELECT max(gallery) FROM subjects"));
  for (const auto& archive : {GetFormat1Sample("export"), SaveArchive("export", gallery)}) {
    EXPECT_TRUE(
        FailsWith(RestoreWithOverwrite(archive), v1::IN_USE, "export of the gallery \"staff\""));
    EXPECT_EQ(SerializeAllRecords(*ValueOrThrow(OpenStore())), records);
  }
}

TEST_P(RestoreTest, AnExportFillsAnUnusedStoreWhoseBackupThenRestores) {
  ValueOrThrow(OpenStore());
  ValueOrThrow(RestoreWithOverwrite(GetFormat1Sample("export")));
  // This backup has one gallery, no key and no audit entry, like an export.
  const std::filesystem::path backup = SaveArchive("backup", 0);
  ValueOrThrow(RestoreWithOverwrite(GetFormat1Sample("backup")));
  EXPECT_EQ(RunSql("SELECT count(*) FROM keys"), "1");
  ValueOrThrow(RestoreWithOverwrite(backup));
  EXPECT_EQ(RunSql("SELECT count(*) FROM keys"), "0");
  EXPECT_EQ(RunSql("SELECT count(*) FROM faces"), "8");
}

INSTANTIATE_TEST_SUITE_P(Backends, RestoreTest,
                         testing::Values(Backend::kSqlite, Backend::kPostgres));

}  // namespace
}  // namespace facespace
