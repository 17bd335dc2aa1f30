// Choosing, activating and serving the `sface` model.

#include "tests/service/sface.h"

#include <algorithm>

#include "core/base/file.h"
#include "proto/limits.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using testing::HasSubstr;

class SFaceServer : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"models", "orl"}) REQUIRE_DATA(name);
  }

  static void InstallSFace(const TestServer& server) {
    const std::filesystem::path directory = server.directory() / "share/facespace-models";
    std::filesystem::create_directories(directory);
    ValueOrThrow(WriteFileAtomically(directory / "sface.model", GetSFaceModel()));
  }

  static std::string ReadOrlPhoto(int person, int take) {
    return ValueOrThrow(
        ReadFile(GetDataPath(Cat("orl/s", person, "/", take, ".pgm")), kMaxImageBytes));
  }

  static std::string IdentifyOrlPhoto(const TestServer& server, int person) {
    return ValueOrThrow(server.client().Identify(MakeIdentifyRequest(ReadOrlPhoto(person, 6))))
        .faces()
        .at(0)
        .subject();
  }
};

TEST_F(SFaceServer, IsTheDefaultOfANewStoreOnly) {
  TestServer server("");
  server.Stop();
  InstallSFace(server);
  server.Start();
  EXPECT_THAT(server.process().out(), HasSubstr("model      stock (built in)\n"));
  server.Stop();
  if (std::ranges::contains(server.Command(), "--database")) return;
  std::filesystem::remove_all(server.data());
  server.Start();
  EXPECT_THAT(server.process().out(), HasSubstr("model      sface (neural network)\n"));
  EXPECT_THAT(server.Cli({"status"}).out, HasSubstr("sface (neural network)"));
}

TEST_F(SFaceServer, TakesOverAStoreWithNobodyEnrolledAgain) {
  TestServer server("");
  for (int person = 1; person <= 5; ++person) {
    ValueOrThrow(server.client().Enroll(MakeEnrollRequest(Cat(person), ReadOrlPhoto(person, 1))));
  }
  EXPECT_THAT(server.Cli({"model", "activate", "sface"}).err,
              HasSubstr("facespace-model pull sface"));
  InstallSFace(server);
  ASSERT_EQ(server.Cli({"model", "activate", "sface"}).exit_code, 0);

  // The store holds the model, and no longer needs the installed file.
  server.Stop();
  std::filesystem::remove_all(server.directory() / "share");
  server.Start();
  EXPECT_EQ(ValueOrThrow(server.client().GetStatus()).model().title(), "sface (neural network)");
  for (int person = 1; person <= 10; ++person) {
    EXPECT_EQ(IdentifyOrlPhoto(server, person), person <= 5 ? Cat(person) : "");
  }
}

TEST_F(SFaceServer, ScoresAndExplainsAFace) {
  const TestServer server(GetSFaceModel());
  ValueOrThrow(server.client().Enroll(MakeEnrollRequest("1", ReadOrlPhoto(1, 1))));
  v1::FaceScoreRequest score;
  score.mutable_input()->set_image(ReadOrlPhoto(1, 6));
  EXPECT_GT(ValueOrThrow(server.client().FaceScore(score)).faces(0).score(), 0.5);
  v1::ExplainRequest explain;
  *explain.mutable_input() = score.input();
  const v1::ExplainResponse explanation = ValueOrThrow(server.client().Explain(explain));
  EXPECT_EQ(explanation.face().subject(), "1");
  EXPECT_FALSE(explanation.agreement().empty());
  EXPECT_GT(explanation.steps_size(), 1);
}

}  // namespace
}  // namespace facespace
