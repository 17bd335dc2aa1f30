// Every release must open the files that earlier ones wrote. samples/make.sh says what they hold.

#include <gmock/gmock.h>

#include <map>

#include "core/base/file.h"
#include "proto/limits.h"
#include "tests/core/locate/scenes.h"
#include "tests/service/messages.h"
#include "tests/service/test_postgres.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

class Samples : public testing::TestWithParam<const char*> {
 protected:
  static std::string GetSamplePath(const std::string& name) {
    return std::filesystem::path(FACESPACE_SAMPLES) / GetParam() / name;
  }
  static std::string ReadSample(const std::string& name) {
    return ValueOrThrow(ReadFile(GetSamplePath(name), kMaxModelBytes));
  }

  // A colour probe finds the stored grey crops, and a colour crop is stored beside them.
  static void ExpectColourBesideGreyCrops(const Client& client) {
    const GreyImage grey = ValueOrThrow(DecodeImage(ReadSample("probe.png")));
    const std::string other_person =
        EncodeTintedPng(RenderStudioFace(77, {grey.width, grey.height}).image);
    ValueOrThrow(client.Enroll(MakeEnrollRequest("colour", other_person, "staff")));
    for (const auto& [subject, probe] :
         {std::pair{"Zoë", EncodeTintedPng(grey)}, {"colour", other_person}}) {
      const v1::IdentifiedFace face =
          ValueOrThrow(client.Identify(MakeIdentifyRequest(probe, 1, "staff"))).faces(0);
      ASSERT_EQ(face.candidates(0).subject(), subject);
      v1::GetFaceRequest request;
      request.set_gallery("staff");
      request.set_subject(subject);
      request.set_face_id(face.candidates(0).face_id());
      const Crop crop = ValueOrThrow(ParseCrop(ValueOrThrow(client.GetFace(request)).crop()));
      EXPECT_EQ(crop.chroma.empty(), request.subject() == "Zoë");
    }
  }

  static void ExpectFormat2Data(const Client& client) {
    const v1::ListSubjectsResponse list =
        ValueOrThrow(client.ListSubjects(Proto("gallery: 'staff'")));
    std::map<std::string, v1::Subject> subjects;
    for (const v1::Subject& subject : list.subjects()) subjects[subject.subject()] = subject;
    EXPECT_EQ(subjects.at("Faceless").face_count(), 0);
    EXPECT_EQ(subjects.at("Grace").expire_time(), 32'472'144'000);  // 2999-01-01.
    const v1::Subject& visitor = subjects.at("Unknown person 1");
    EXPECT_EQ(visitor.expire_time() - visitor.last_learn_time(), int64_t{36'500} * 24 * 60 * 60);
    const v1::Face face = ValueOrThrow(client.GetFace(Proto(
        Cat("gallery: 'staff' subject: 'Ada' face_id: ", subjects.at("Ada").first_face_id()))));
    EXPECT_EQ(face.source(), "photos/été.png");
    EXPECT_EQ(face.box().height(), 28);
    constexpr size_t kPngColourTypeOffset = 25;
    EXPECT_EQ(face.crop().at(kPngColourTypeOffset), 2) << "RGB";
  }

  static void ExpectSampleGallery(const Client& client) {
    if (GetParam() != std::string_view("0.1")) ExpectFormat2Data(client);
    const v1::IdentifyResponse response =
        ValueOrThrow(client.Identify(MakeIdentifyRequest(ReadSample("probe.png"), 9, "staff")));
    ASSERT_EQ(response.faces(0).candidates_size(), 3);
    const v1::Candidate& nearest = response.faces(0).candidates(0);
    EXPECT_EQ(nearest.subject(), "Zoë");
    EXPECT_EQ(nearest.metadata().at("site"), "north");

    // The stored crop still gives the stored weights.
    v1::GetFaceRequest request;
    request.set_gallery("staff");
    request.set_subject(nearest.subject());
    request.set_face_id(nearest.face_id());
    const v1::Face face = ValueOrThrow(client.GetFace(request));
    v1::ProjectRequest crop;
    crop.mutable_input()->set_image(face.crop());
    EXPECT_THAT(ValueOrThrow(client.Project(crop)).weights().values(),
                testing::Pointwise(testing::FloatNear(1e-3), face.weights().values()));
    ExpectColourBesideGreyCrops(client);
    ValueOrThrow(client.Enroll(MakeEnrollRequest("new", ReadSample("probe.png"), "staff")));
  }

  static void ExpectSampleStore(const Client& client) {
    ExpectSampleGallery(client);
    const v1::ListKeysResponse keys = ValueOrThrow(client.ListKeys());
    ASSERT_EQ(keys.keys_size(), 1);
    EXPECT_THAT(keys.keys(0).galleries(), testing::ElementsAre("staff"));
    EXPECT_GT(ValueOrThrow(client.ListAudit()).entries_size(), 8);
  }
};

TEST_P(Samples, TheModelServes) {
  const TestServer server(ReadSample("model"));
  ValueOrThrow(server.client().Enroll(MakeEnrollRequest("Zoë", ReadSample("probe.png"))));
  EXPECT_EQ(ValueOrThrow(server.client().Identify(MakeIdentifyRequest(ReadSample("probe.png"))))
                .faces(0)
                .subject(),
            "Zoë");
}

TEST_P(Samples, TheSqliteStoreOpensAndTheBackupRestores) {
  TestServer server("");
  server.Stop();
  server.Save("data/facespace.db", ReadSample("facespace.db"));
  server.Start();
  ExpectSampleStore(server.client());
  server.Stop(SIGKILL);
  const ProcessResult restored = RunProgram({"facespace-server", "restore", GetSamplePath("backup"),
                                             "--data", server.data(), "--overwrite"});
  ASSERT_EQ(restored.exit_code, 0) << restored.err;
  server.Start();
  ExpectSampleStore(server.client());
}

TEST_P(Samples, TheExportImports) {
  const TestServer server("");
  ASSERT_EQ(server.Cli({"--gallery", "staff", "import", GetSamplePath("export")}).exit_code, 0);
  ExpectSampleGallery(server.client());
}

TEST_P(Samples, ThePostgresStoreOpens) {
  const std::string url = TestPostgres::Shared().CreateDatabase();
  const ProcessResult loaded = RunProgram(
      {"/usr/bin/psql", "-Xq", "-vON_ERROR_STOP=1", "-f", GetSamplePath("postgres.sql"), url});
  ASSERT_EQ(loaded.exit_code, 0) << loaded.err;
  TestServer server("", {"--database", url});
  ExpectSampleStore(server.client());

  server.Stop(SIGKILL);
  TestPostgres::Ask(url, "UPDATE facespace.format SET version = 1000");
  EXPECT_THAT(RunProgram(server.Command()).err, testing::HasSubstr("later release"));
}

INSTANTIATE_TEST_SUITE_P(Release, Samples, testing::Values("0.1", "format-2"));

}  // namespace
}  // namespace facespace
