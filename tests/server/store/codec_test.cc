// Every stored value passes through the record codec, with its own location.

#include "server/store/restore.h"
#include "tests/server/store/fixtures.h"

namespace facespace {
namespace {

// Prefixes the location and inverts every byte, so a value that bypasses it in either direction is
// detected.
class LocationBindingCodec final : public RecordCodec {
 public:
  std::string_view Encode(RecordLocation location, std::string_view plaintext,
                          std::string& buffer) const override {
    buffer = MakePrefix(location);
    for (const char byte : plaintext) buffer += static_cast<char>(~byte);
    return buffer;
  }

  absl::StatusOr<std::string_view> Decode(RecordLocation location, std::string_view stored,
                                          std::string& buffer) const override {
    const std::string prefix = MakePrefix(location);
    if (!stored.starts_with(prefix)) return Error(v1::STORAGE_FAILED, "wrong location");
    buffer.clear();
    for (const char byte : stored.substr(prefix.size())) buffer += static_cast<char>(~byte);
    return buffer;
  }

 private:
  static std::string MakePrefix(RecordLocation location) {
    return Cat(static_cast<int>(location.field), "/", location.id, ":");
  }
};

class CodecTest : public BackendTest {
 protected:
  // Restores the sample backup, re-encoded with `codec_`.
  CodecTest() {
    ValueOrThrow(WriteFileAtomically(archive_, [&](std::FILE* file) {
      const auto copy = [](const RecordSink& sink) {
        return ReadArchive(GetFormat1Sample("backup"), sink);
      };
      return WriteArchive(file, archive_, copy, codec_);
    }));
    ValueOrThrow(is_sqlite() ? Restore(archive_, directory_.path(), false, format_)
                             : RestoreToDatabase(archive_, url_, false, format_));
  }

  const LocationBindingCodec codec_;
  const FormatOptions format_{.codec = &codec_};
  const std::filesystem::path archive_ = directory_ / "backup";
};

TEST_P(CodecTest, RoundTripsEveryRecordAndStoresNoPlaintext) {
  const TempDir plain_directory;
  ValueOrThrow(Restore(GetFormat1Sample("backup"), plain_directory.path(), false));
  EXPECT_EQ(SerializeAllRecords(*ValueOrThrow(OpenStore(format_))),
            SerializeAllRecords(*ValueOrThrow(Store::Open(plain_directory.path(), ""))));

  const std::string plain = ReadWholeFile(GetDatabasePath(plain_directory.path()));
  const std::string encoded =
      ReadWholeFile(archive_) +
      (is_sqlite() ? ReadWholeFile(GetDatabasePath(directory_.path())) : "");
  for (const char* text : {"Grace", "north", "staff", "door", "Enroll", "IHDR"}) {
    EXPECT_TRUE(plain.contains(text)) << text;
    EXPECT_FALSE(encoded.contains(text)) << text;
  }
}

TEST_P(CodecTest, DetectsAValueCopiedFromAnotherRow) {
  RunSql("UPDATE crops SET png = (SELECT png FROM crops WHERE face = 1) WHERE face = 2");
  const auto store = ValueOrThrow(OpenStore(format_));
  const auto read_face = [&](int64_t id) {
    return store->Read([&](Connection& connection) {
      connection.ReadFace(id, connection.ReadHead().active_model());
    });
  };
  EXPECT_EQ(read_face(1), absl::OkStatus());
  EXPECT_TRUE(FailsWith(read_face(2), v1::STORAGE_FAILED, "wrong location"));
}

TEST_P(CodecTest, EncodesAFacesOrigin) {
  const auto store = ValueOrThrow(OpenStore(format_));
  Connection& writer = store->writer();
  v1::OriginRecord origin;
  origin.set_source("holiday.jpg");
  writer.BeginWriting();
  writer.PutOrigin(2, origin);
  EXPECT_EQ(writer.ReadOrigins(std::vector<int64_t>{1, 2}).at(2).source(), origin.source());
  ValueOrThrow(writer.End());
  EXPECT_TRUE(SerializeAllRecords(*store).contains(origin.source()));
  RunSql("UPDATE origins SET face = 1");
  const auto read_origin = [](Connection& reader) { reader.ReadOrigins(std::vector<int64_t>{1}); };
  EXPECT_TRUE(FailsWith(store->Read(read_origin), v1::STORAGE_FAILED, "wrong location"));
}

TEST_P(CodecTest, BindsANewAuditEntryToItsAssignedId) {
  const auto store = ValueOrThrow(OpenStore(format_));
  Connection& writer = store->writer();
  const int64_t last_id = std::stoi(RunSql("SELECT max(id) FROM audit"));
  for (const bool commit : {false, true}) {
    writer.BeginWriting();
    writer.Put(v1::AuditEntry());
    writer.Put(v1::AuditEntry());
    commit ? ValueOrThrow(writer.End()) : writer.Abandon();
  }
  EXPECT_EQ(ReadAllRecords(*store).back().audit().entry_id(), last_id + 2);
}

INSTANTIATE_TEST_SUITE_P(Backends, CodecTest,
                         testing::Values(Backend::kSqlite, Backend::kPostgres));

}  // namespace
}  // namespace facespace
