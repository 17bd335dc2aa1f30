// A store whose file was corrupted while the server was stopped.

#include <gmock/gmock.h>

#include "core/base/file.h"
#include "tests/crash/reference.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

// Flips one bit of the stored copy of `value`.
void CorruptStoredValue(TestServer& server, const std::string& value) {
  server.Stop();
  const std::filesystem::path path = server.data() / "facespace.db";
  std::string bytes = ValueOrThrow(ReadFile(path, 1 << 30));
  bytes.at(bytes.find(value.substr(value.size() / 2, 32))) ^= 1;
  ValueOrThrow(WriteFileAtomically(path, bytes));
  server.Start();
}

TEST(Corruption, ADamagedCropOrModelReplacesNoBackup) {
  TestServer server(GetSmallModel(0));
  EnrollPeople(server.client(), 2, 2);
  const std::string model =
      TrainSyntheticModel({.method = Method::kFisherfaces, .size = Size{10, 10}});
  const std::string model_id = ValueOrThrow(server.client().UploadModel(model));
  const std::string backup = server.Save("backup", "");
  ASSERT_EQ(server.Cli({"backup", backup}).exit_code, 0);
  const std::string intact_backup = ValueOrThrow(ReadFile(backup, 1 << 30));

  CorruptStoredValue(
      server,
      ValueOrThrow(server.client().GetFace(Proto("subject: 'person 2' face_id: 3"))).crop());
  for (const char* command : {"backup", "export"}) {
    const ProcessResult result = server.Cli({command, "--overwrite", backup});
    EXPECT_EQ(result.exit_code, 1);
    EXPECT_THAT(result.err, testing::ContainsRegex("face 3 is damaged.*\"person 2\""));
  }
  EXPECT_THAT(server.process().err(), testing::HasSubstr("face 3 is damaged"));
  EXPECT_THAT(server.process().err(), testing::Not(testing::HasSubstr("person 2")));
  EXPECT_EQ(server.Cli({"face", "delete", "person 2", "3"}).exit_code, 0);

  CorruptStoredValue(server, model);
  EXPECT_THAT(server.Cli({"backup", backup}).err, testing::HasSubstr(model_id + " is damaged"));
  EXPECT_TRUE(ValueOrThrow(ReadFile(backup, 1 << 30)) == intact_backup);
  EXPECT_EQ(server.Cli({"model", "delete", model_id}).exit_code, 0);
  EXPECT_EQ(server.Cli({"backup", backup}).exit_code, 0);
}

}  // namespace
}  // namespace facespace
