// The SQLite store after its files were changed from outside.

#include "server/store/integrity.h"
#include "server/store/restore.h"
#include "tests/server/store/fixtures.h"

namespace facespace {
namespace {

class SqliteTest : public testing::Test {
 protected:
  SqliteTest() { ValueOrThrow(Restore(GetFormat1Sample("backup"), data_, false)); }

  absl::StatusOr<std::unique_ptr<Store>> OpenStore() const { return Store::Open(data_, ""); }

  static absl::Status AddSubjects(Store& store, int first_id, int count) {
    store.writer().BeginWriting();
    v1::SubjectRecord subject;
    for (int id = first_id; id < first_id + count; ++id) {
      subject.set_id(id);
      subject.set_name(std::string(300, 'x'));
      store.writer().Put(subject);
    }
    return store.writer().End();
  }

  const TempDir directory_;
  const std::filesystem::path data_ = directory_ / "data";
  const std::filesystem::path database_ = GetDatabasePath(data_);
};

TEST_F(SqliteTest, ATruncatedFileIsRefusedAndLeftAsItIs) {
  const uintmax_t size = std::filesystem::file_size(database_);
  for (const uintmax_t length :
       std::vector<uintmax_t>{size - 1, size - 16384, size / 2, 16384, 600, 100, 1, 0}) {
    std::filesystem::resize_file(database_, length);
    EXPECT_TRUE(FailsWith(OpenStore(), v1::STORAGE_FAILED, "truncated")) << length;
    EXPECT_EQ(std::filesystem::file_size(database_), length);
  }
  ValueOrThrow(Restore(GetFormat1Sample("backup"), data_, /*overwrite=*/true));
  EXPECT_TRUE(OpenStore().ok());
}

TEST_F(SqliteTest, ALogWithoutItsDatabaseIsRefusedAndKept) {
  const std::filesystem::path log = database_.string() + "-wal";
  ValueOrThrow(WriteFileAtomically(log, "acknowledged writes"));
  std::filesystem::resize_file(database_, 0);
  EXPECT_TRUE(FailsWith(OpenStore(), v1::STORAGE_FAILED, "truncated"));
  std::filesystem::remove(database_);
  EXPECT_TRUE(FailsWith(OpenStore(), v1::STORAGE_FAILED, "is missing"));
  EXPECT_EQ(ReadWholeFile(log), "acknowledged writes");
}

TEST_F(SqliteTest, NoWriteIsAcknowledgedOnceAFileIsRemoved) {
  for (const char* name : {"facespace.db-wal", "facespace.db", ""}) {
    SCOPED_TRACE(name);
    ValueOrThrow(Restore(GetFormat1Sample("backup"), data_, /*overwrite=*/true));
    const auto store = ValueOrThrow(OpenStore());
    ValueOrThrow(AddSubjects(*store, 100, 1));
    std::filesystem::remove_all(data_ / name);
    EXPECT_TRUE(FailsWith(AddSubjects(*store, 101, 1), v1::STORAGE_FAILED, "was removed"));
  }
}

TEST_F(SqliteTest, AStoreNeverUsesTheOneThatReplacedIt) {
  const auto store = ValueOrThrow(OpenStore());
  std::filesystem::remove_all(data_);
  const auto replacement = ValueOrThrow(OpenStore());
  EXPECT_TRUE(FailsWith(AddSubjects(*store, 100, 1), v1::STORAGE_FAILED, "replaced"));
  EXPECT_TRUE(FailsWith(store->Read([](Connection&) {}), v1::STORAGE_FAILED, "replaced"));
}

TEST_F(SqliteTest, StaysIntactWithAutoVacuum) {
  // With small pages, several pointer-map pages start with the type byte of an interior page.
  RunSqlite(
      database_,
      "PRAGMA journal_mode = DELETE; PRAGMA page_size = 1024; PRAGMA auto_vacuum = FULL; VACUUM");
  {
    const auto store = ValueOrThrow(OpenStore());
    ValueOrThrow(AddSubjects(*store, 100, 5000));
    store->writer().BeginWriting();
    for (int id = 100; id < 3000; ++id) store->writer().DeleteSubject(id);
    ValueOrThrow(store->writer().End());
    EXPECT_EQ(ValueOrThrow(store->Purge()), PurgeResult::kDone);
  }
  EXPECT_EQ(RunSqlite(database_, "PRAGMA integrity_check"), "ok");
  EXPECT_EQ(RunSqlite(database_, "SELECT count(*) FROM subjects"), "2103");
}

TEST_F(SqliteTest, FindsEveryCorruptByteOfACrop) {
  const std::vector<v1::Record> records = ReadAllRecords(*ValueOrThrow(OpenStore()));
  const v1::FaceRecord intact = std::ranges::find_if(records, &v1::Record::has_face)->face();
  const int dimensions = intact.weights_size();
  EXPECT_EQ(FindFaceCorruption(intact, dimensions), std::nullopt);
  EXPECT_TRUE(FindFaceCorruption(intact, dimensions + 1));
  for (size_t offset = 0; offset < intact.crop().size(); ++offset) {
    v1::FaceRecord face = intact;
    (*face.mutable_crop())[offset] ^= 1;
    EXPECT_TRUE(FindFaceCorruption(face, dimensions)) << offset;
    face.set_crop(intact.crop().substr(0, offset));
    EXPECT_TRUE(FindFaceCorruption(face, dimensions)) << offset;
  }
}

}  // namespace
}  // namespace facespace
