// Two replicas behind the shipped nginx configuration.

#include <gmock/gmock.h>

#include <atomic>
#include <thread>

#include "proto/limits.h"
#include "tests/crash/reference.h"
#include "tests/service/messages.h"
#include "tests/service/test_gateway.h"
#include "tests/service/test_postgres.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using testing::HasSubstr;

class Gateway : public testing::Test {
 protected:
  // Prints each answer's body and then its status.
  std::string Curl(const std::string& path, std::vector<std::string> flags = {}) const {
    flags.insert(flags.begin(),
                 {"/usr/bin/curl", "--silent", "--noproxy", "*", "--write-out", "(%{http_code})",
                  "--cacert", gateway_.certificate(), "--oauth2-bearer", gateway_.options().api_key,
                  "https://" + gateway_.options().server + path});
    return RunProgram(flags).out;
  }

  std::vector<std::string> Upload(const std::string& bytes) const {
    return {"--header", "Content-Type: image/png", "--data-binary", "@" + a_.Save("upload", bytes)};
  }

  const std::vector<std::string> flags_ = {"--database", TestPostgres::Shared().CreateDatabase(),
                                           "--drain-seconds", "4"};
  TestServer a_{GetSmallModel(0), flags_};
  TestServer b_{"", flags_};
  TestGateway gateway_{a_, b_};
  const Client client_{gateway_.options()};
};

TEST_F(Gateway, CarriesStreamsJsonAndPagesWithTheServersLimits) {
  // Together these pass the limit on one message.
  const std::string padded = RenderFacePng(1, 1) + std::string(kMaxImageBytes - (1 << 20), ' ');
  auto stream = client_.EnrollStream();
  for (int i = 0; i < 3; ++i) {
    v1::EnrollBatch batch;
    *batch.add_items() = MakeEnrollRequest(Cat("person ", i), padded);
    ASSERT_TRUE(stream.Write(batch));
    EXPECT_TRUE(stream.Read().value().items(0).has_response());
  }
  stream.Close();
  ValueOrThrow(stream.Finish());
  EXPECT_TRUE(
      FailsWith(client_.Identify(MakeIdentifyRequest(padded + padded)), v1::IMAGE_TOO_LARGE));
  ValueOrThrow(client_.Backup([](const v1::ArchiveChunk&) { return absl::OkStatus(); }));

  EXPECT_THAT(Curl("/v1/Enroll?subject=Secret", Upload(padded)), HasSubstr("(200)"));
  EXPECT_THAT(Curl("/v1/Identify", Upload(padded + padded + padded)), HasSubstr("MiB"));
  EXPECT_THAT(Curl("/v1/Verify?subject=Secret2", Upload(RenderFacePng(1, 1))), HasSubstr("(404)"));
  EXPECT_THAT(Curl("/openapi.json"), HasSubstr("(200)"));

  a_.Stop(SIGKILL);
  b_.Stop(SIGKILL);
  EXPECT_TRUE(FailsWith(client_.GetStatus(), v1::SERVER_UNAVAILABLE));
  EXPECT_THAT(Curl("/v1/Enroll?subject=Secret", Upload(RenderFacePng(1, 1))), HasSubstr("(502)"));
  EXPECT_THAT(gateway_.log(), HasSubstr("/v1/Verify"));
  EXPECT_THAT(gateway_.log(), testing::Not(HasSubstr("Secret")));
}

TEST_F(Gateway, TakesTheLoadToolsMixOverTls) {
  const ProcessResult load = RunProgram(
      {"facespace-load", "--server", gateway_.options().server, "--tls-ca", gateway_.certificate(),
       "--gallery", "load", "--fill", "200", "--max-images", "10", "--connections", "4", "--rpc",
       "identify=8,verify,track,enroll,delete-subject", "--warmup", "0", "--seconds", "0.5"},
      {{"FACESPACE_API_KEY", gateway_.options().api_key}});
  EXPECT_EQ(load.exit_code, 0) << load.err << load.out;
  for (const TestServer* replica : {&a_, &b_}) {
    EXPECT_GT(ValueOrThrow(replica->client().GetActivity()).matches(), 0);
  }
}

TEST_F(Gateway, RestartingEachReplicaInTurnFailsNoCall) {
  EnrollPeople(client_, 3, 2);
  const std::string face = RenderFacePng(1, 1);
  const std::vector<std::string> upload = Upload(face);
  std::atomic<int> rounds = 0;
  const auto repeat = [&](std::function<void()> calls) {
    return std::jthread([&, calls = std::move(calls)](const std::stop_token& stop) {
      for (; !stop.stop_requested() && !HasFailure(); ++rounds) calls();
    });
  };
  std::vector<std::jthread> callers;
  callers.reserve(6);
  for (int i = 0; i < 4; ++i) {
    callers.push_back(repeat([&] {
      EXPECT_EQ(client_.Identify(MakeIdentifyRequest(face)).status(), absl::OkStatus());
    }));
  }
  callers.push_back(repeat([&] {
    EXPECT_EQ(client_.Enroll(MakeEnrollRequest("new", face)).status(), absl::OkStatus());
    EXPECT_EQ(client_.DeleteSubject(Proto("subject: 'new'")).status(), absl::OkStatus());
  }));
  callers.push_back(repeat([&] {
    // curl sends the request once for each number in the brackets.
    const std::string answers = Curl("/v1/Identify?topK=[1-20]", upload);
    EXPECT_THAT(answers, testing::ContainsRegex("^(\\{[^(]*\\(200\\)){20}$"));
  }));
  for (int restart = 0; restart < GetRoundCount(2) && !HasFailure(); ++restart) {
    TestServer& server = restart % 2 == 0 ? a_ : b_;
    const int rounds_before = rounds;
    EXPECT_EQ(server.Stop().exit_code, 0);
    server.Start();
    EXPECT_GT(rounds, rounds_before + 100);
  }
  callers.clear();
  EXPECT_EQ(gateway_.log(), "");
}

}  // namespace
}  // namespace facespace
