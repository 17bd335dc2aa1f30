// Start-up, shutdown and their failures.

#include <gmock/gmock.h>

#include <thread>

#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using testing::HasSubstr;

std::string GetStartupError(const std::vector<std::string>& command) {
  const ProcessResult result = RunProgram(command);
  EXPECT_EQ(result.exit_code, 1);
  return result.err;
}

TEST(Lifecycle, KeepsEveryAcknowledgedEnrolment) {
  TestServer server;
  EnrollPeople(server.client(), 5, 3);
  const v1::IdentifyRequest query = MakeIdentifyRequest(RenderFacePng(2, 8), 5);
  const std::string before = ValueOrThrow(server.client().Identify(query)).DebugString();
  for (const int signal : {SIGKILL, SIGTERM, SIGINT}) {
    EXPECT_EQ(server.Stop(signal).exit_code, signal == SIGKILL ? 128 + SIGKILL : 0);
    server.Start();
    EXPECT_EQ(ValueOrThrow(server.client().Identify(query)).DebugString(), before);
  }
}

TEST(Lifecycle, RefusesAPortOrDirectoryInUseAndKeepsServing) {
  const TestServer server;
  const TempDir other;
  std::vector<std::string> command = server.Command();
  EXPECT_THAT(GetStartupError(command),
              HasSubstr("data directory " + server.data().string() + " is already in use"));
  command[2] = other.path();
  command[4] = server.options().server;
  EXPECT_THAT(GetStartupError(command), HasSubstr("already in use on 127.0.0.1"));
  command[4] = "0.0.0.0:0";
  EXPECT_THAT(GetStartupError(command), HasSubstr("--allow-plaintext"));
  command[4] = "50051";
  EXPECT_THAT(GetStartupError(command), HasSubstr("HOST:PORT"));
  ValueOrThrow(server.client().GetStatus());
}

TEST(Lifecycle, RefusesADamagedOrForeignModelAndLosesNothing) {
  TestServer server;
  EnrollPeople(server.client(), 2, 1);
  server.Stop();
  std::string damaged = GetTestModel();
  damaged[damaged.size() / 2] ^= 1;
  server.Save("first.model", damaged);
  EXPECT_THAT(GetStartupError(server.Command()),
              testing::AllOf(HasSubstr("first.model"), HasSubstr("damaged")));
  server.Save("first.model", TrainSyntheticModel({.method = Method::kEigenfaces}));
  EXPECT_THAT(GetStartupError(server.Command()), HasSubstr("model activate"));
  server.Save("first.model", GetTestModel());
  server.Start();
  EXPECT_EQ(ValueOrThrow(server.client().ListSubjects()).subjects_size(), 2);
}

TEST(Lifecycle, RefusesAShortAdminKey) {
  TestServer server;
  server.Stop();
  const ProcessResult result = RunProgram(server.Command(), {{"FACESPACE_ADMIN_KEY", "a"}});
  EXPECT_EQ(result.exit_code, 1);
  EXPECT_THAT(result.err, HasSubstr("FACESPACE_ADMIN_KEY: the admin key must have at least 16"));
  server.Save("data/admin.key", "a\n");
  EXPECT_THAT(GetStartupError(server.Command()), HasSubstr("admin.key: the admin key must have"));
}

TEST(Lifecycle, KeepsDrainingAfterASecondSigterm) {
  TestServer server(GetTestModel(), {"--drain-seconds", "2"});
  ValueOrThrow(server.client().GetStatus());
  for (int i = 0; i < 3; ++i) {
    server.process().Signal(SIGTERM);
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  ValueOrThrow(server.client().GetStatus());
  const ProcessResult result = server.process().Wait();
  EXPECT_EQ(result.exit_code, 0);
  EXPECT_THAT(result.err, HasSubstr(R"("message":"stopped")"));
}

TEST(Lifecycle, NamesTheCauseOfABadImage) {
  const TestServer server;
  const std::string face = RenderFacePng(1, 1);
  EXPECT_TRUE(
      FailsWith(server.client().Identify(MakeIdentifyRequest("")), v1::IMAGE_EMPTY, "empty"));
  EXPECT_TRUE(
      FailsWith(server.client().Enroll(MakeEnrollRequest("a", face.substr(0, face.size() / 2))),
                v1::IMAGE_DAMAGED));
  EXPECT_TRUE(
      FailsWith(server.client().Identify(MakeIdentifyRequest(face + std::string(33 << 20, ' '))),
                v1::IMAGE_TOO_LARGE, "32 MiB"));
  EXPECT_TRUE(FailsWith(
      server.client().Identify(Proto("input { pixels { width: 9 height: 9 data: 'x' } }")),
      v1::INVALID_REQUEST, "9 times 9"));
  EXPECT_TRUE(ValueOrThrow(server.client().ListSubjects()).subjects().empty());
}

TEST(Lifecycle, KeepsFilesPrivateAndTheLogFreeOfSecrets) {
  TestServer server(GetTestModel(), {"--log-level", "debug"});
  ValueOrThrow(server.client().Enroll(MakeEnrollRequest("Secret Name", RenderFacePng(1, 1))));
  EXPECT_FALSE(server.client().DeleteSubject(Proto("subject: 'Secret Other'")).ok());
  for (const auto& entry : std::filesystem::directory_iterator(server.data())) {
    EXPECT_EQ(static_cast<int>(entry.status().permissions()), 0600) << entry.path();
  }
  const ProcessResult result = server.Stop();
  EXPECT_THAT(result.err, HasSubstr(R"("result":"SUBJECT_NOT_FOUND")"));
  EXPECT_THAT(result.err, HasSubstr(R"("request_id":")"));
  for (const std::string& secret : {std::string("Secret"), server.options().api_key}) {
    EXPECT_THAT(result.out + result.err, testing::Not(HasSubstr(secret)));
  }
}

TEST(Lifecycle, CountsCallsVerdictsAndFaces) {
  const TestServer server;
  EnrollPeople(server.client(), 2, 2, "a \"b\"\nc");
  ValueOrThrow(server.client().Identify(MakeIdentifyRequest(RenderFacePng(30, 1))));
  const std::string text = ValueOrThrow(server.client().GetMetrics()).text();
  EXPECT_THAT(text, HasSubstr("facespace_calls_total{method=\"Identify\",result=\"OK\"} 1\n"));
  EXPECT_THAT(text, HasSubstr("facespace_verdicts_total{verdict=\"unknown\"} 1\n"));
  EXPECT_THAT(text, HasSubstr(R"(facespace_gallery_faces{gallery="a \"b\"\nc"} 4)"));
}

}  // namespace

}  // namespace facespace
