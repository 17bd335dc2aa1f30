// The commands `backup`, `export` and `import` lose nothing and mix no people.

#include <gmock/gmock.h>

#include "core/base/file.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(Archives, ReplaceOnlyAnEarlierArchiveOfTheSameScope) {
  const TestServer server;
  EnrollPeople(server.client(), 1, 1);
  EnrollPeople(server.client(), 1, 1, "staff");
  const std::string notes = server.Save("notes.txt", "notes");
  const std::string backup = server.Save("backup", "");
  const std::string exported = notes + ".export";
  for (int run = 0; run < 2; ++run) {
    EXPECT_EQ(server.Cli({"backup", backup}).exit_code, 0);
    EXPECT_EQ(server.Cli({"export", exported}).exit_code, 0);
  }
  const std::string link = notes + ".link";
  std::filesystem::create_symlink(server.data() / "admin.key", link);
  for (const std::vector<std::string>& command : std::vector<std::vector<std::string>>{
           {"backup", notes},
           {"export", notes},
           {"export", backup},
           {"backup", exported},
           {"--gallery", "staff", "export", exported},
           {"face", "get", "person 1", "1", "--out", backup},
           {"backup", "--overwrite", server.data() / "facespace.db"},
           {"export", "--overwrite", server.data() / "facespace.db-wal"},
           {"backup", "--overwrite", link}}) {
    SCOPED_TRACE(testing::PrintToString(command));
    const auto contents = ReadFile(command.back(), 1 << 30).value_or("absent");
    EXPECT_THAT(server.Cli(command).err, testing::HasSubstr("choose another name"));
    EXPECT_TRUE(ReadFile(command.back(), 1 << 30).value_or("absent") == contents);
  }
  EXPECT_EQ(server.Cli({"backup", "--overwrite", notes}).exit_code, 0);
  EXPECT_EQ(std::filesystem::file_size(notes), std::filesystem::file_size(backup));
}

class ImportTest : public testing::Test {
 protected:
  // Both servers have an "Ada" and an "Unknown person 1" who differ, and a "Bob" who is the same.
  ImportTest() {
    for (int side = 0; const TestServer* server : {&source_, &target_}) {
      ++side;
      AddFace(*server, "Ada", RenderFacePng(side, 1),
              Cat("metadata { key: 'desk' value: '", side, "' }"));
      AddFace(*server, "Unknown person 1", RenderFacePng(10 + side, 1), "learned: true");
      AddFace(*server, "Bob", RenderFacePng(20, side),
              Cat("metadata { key: 'desk' value: '", side, "' }"));
      AddFace(*server, "Bob", RenderFacePng(20, 3), "");
    }
    AddFace(source_, "Ada", RenderFacePng(1, 2), "metadata { key: 'site' value: 'north' }");
    EXPECT_EQ(source_.Cli({"export", archive_}).exit_code, 0);
  }

  static void AddFace(const TestServer& server, const std::string& subject,
                      const std::string& image, const std::string& fields,
                      const std::string& gallery = "") {
    v1::EnrollRequest request = Proto(fields);
    request.MergeFrom(MakeEnrollRequest(subject, image, gallery));
    ValueOrThrow(server.client().Enroll(request));
  }

  const TestServer source_;
  const TestServer target_;
  const std::string archive_ = source_.Save("export", "");
};

TEST_F(ImportTest, KeepsNamesakesApartAndCanRunAgain) {
  const std::string expected =
      "Ada\t1 face\tdesk=2\n"
      "Unknown person 1\t1 face\tlearned\n"
      "Bob\t3 faces\tdesk=2\n"
      "Ada (2)\t2 faces\tdesk=1\tsite=north\n"
      "Unknown person 1 (2)\t1 face\tlearned\n";
  const ProcessResult result = target_.Cli({"import", archive_});
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.err, testing::HasSubstr(R"x("Ada" is imported as "Ada (2)")x"));
  EXPECT_THAT(result.err, testing::HasSubstr(R"("Bob" keeps desk=2; the archive has desk=1)"));
  EXPECT_EQ(target_.Cli({"subjects"}).out, expected);
  EXPECT_THAT(target_.Cli({"import", archive_}).out, testing::HasSubstr("Added 0 of"));
  EXPECT_EQ(target_.Cli({"subjects"}).out, expected);
}

TEST_F(ImportTest, MergeByNameJoinsNamedSubjectsOnly) {
  EXPECT_EQ(target_.Cli({"import", "--merge-by-name", archive_}).exit_code, 0);
  EXPECT_EQ(target_.Cli({"subjects"}).out,
            "Ada\t3 faces\tdesk=2\tsite=north\n"
            "Unknown person 1\t1 face\tlearned\n"
            "Bob\t3 faces\tdesk=2\n"
            "Unknown person 1 (2)\t1 face\tlearned\n");
}

TEST_F(ImportTest, RecognisesAFaceThatIsStoredAsWeightsOnly) {
  ValueOrThrow(target_.client().CreateGallery(Proto("gallery: 'lean' weights_only: true")));
  AddFace(target_, "Ada", RenderFacePng(1, 2), "", "lean");
  EXPECT_THAT(target_.Cli({"--gallery", "lean", "import", archive_}).out,
              testing::HasSubstr("Added 4 of"));
  EXPECT_EQ(target_.Cli({"--gallery", "lean", "subjects", "--search", "Ada"}).out,
            "Ada\t2 faces\tdesk=1\tsite=north\n");
}

}  // namespace
}  // namespace facespace
