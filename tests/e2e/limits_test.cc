// The documented limits, each tested at its value and one past it, and the health service.

#include "proto/limits.h"

#include <gmock/gmock.h>

#include "client/load/driver.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

template <typename Send>
void ExpectLimit(int limit, const Send& send) {
  SCOPED_TRACE(limit);
  ValueOrThrow(send(limit).status());
  const absl::Status refusal = send(limit + 1).status();
  EXPECT_TRUE(FailsWith(refusal, v1::LIMIT_EXCEEDED, Cat(limit)));
  EXPECT_TRUE(absl::IsResourceExhausted(refusal));
}

TEST(Limits, HoldForThePartsOfARequest) {
  const TestServer server;
  const Client& client = server.client();
  const std::string face = RenderFacePng(1, 1);
  ExpectLimit(1000, [&](int top_k) { return client.Identify(MakeIdentifyRequest(face, top_k)); });
  ExpectLimit(128, [&](int bytes) {
    v1::EnrollRequest request = MakeEnrollRequest("Ada", face);
    request.set_request_id(std::string(bytes, 'x'));
    return client.Enroll(request);
  });
  ExpectLimit(64, [&](int entries) {
    v1::EnrollRequest request = MakeEnrollRequest("Ada", face);
    for (int i = 0; i < entries; ++i) (*request.mutable_metadata())[Cat(i)] = "x";
    return client.Enroll(request);
  });
  ExpectLimit(16 << 10, [&](int bytes) {
    v1::EnrollRequest request = MakeEnrollRequest("Grace", face);
    (*request.mutable_metadata())["k"] = std::string(bytes - 1, 'x');
    return client.Enroll(request);
  });
  ExpectLimit(10'000, [&](int items) {
    v1::IdentifyBatch batch;
    while (batch.items_size() < items) batch.add_items();
    return client.IdentifyBatch(batch);
  });
  ExpectLimit(200'000, [&](int candidates) {
    v1::IdentifyBatch batch;
    for (; candidates > 0; candidates -= 1000) {
      *batch.add_items() = MakeIdentifyRequest(face, std::min(candidates, 1000));
    }
    return client.IdentifyBatch(batch);
  });
}

TEST(Limits, HoldForTheFacesOfASubject) {
  const TestServer server;
  v1::ProjectRequest projection;
  projection.mutable_input()->set_image(RenderFacePng(1, 1));
  v1::EnrollRequest request = Proto("subject: 'Ada'");
  v1::Weights& weights = *request.mutable_input()->mutable_weights();
  weights = ValueOrThrow(server.client().Project(projection)).weights();
  int sent = 0;
  ExpectLimit(10'000, [&](int faces) {
    v1::EnrollBatch batch = Proto("all_or_nothing: true");
    for (; sent < faces; ++sent) {
      weights.set_values(0, sent / 1e5F);
      *batch.add_items() = request;
    }
    return server.client().EnrollBatch(batch);
  });
}

TEST(Limits, HoldForImagesAndMessages) {
  const TestServer server;
  std::string image = RenderFacePng(1, 1);
  image.resize(kMaxImageBytes);
  ValueOrThrow(server.client().Identify(MakeIdentifyRequest(image)));
  EXPECT_TRUE(
      FailsWith(server.client().Identify(MakeIdentifyRequest(image + "x")), v1::IMAGE_TOO_LARGE));

  // The client library would refuse this itself.
  const Workload huge = MakeRoundRobinWorkload(
      {MakeStep("Identify", MakeIdentifyRequest(std::string(kMaxMessageBytes, 'x')))});
  const LoadResult run =
      RunLoad(server.options(), huge, {.seconds = 0.1, .warmup_seconds = 0, .rate = 1});
  EXPECT_THAT(run.by_reason, testing::ElementsAre(testing::Key("RESOURCE_EXHAUSTED")));
  ValueOrThrow(server.client().GetStatus());
}

TEST(Limits, AKeyBelowItsRateIsNeverRefused) {
  const TestServer server;
  ClientOptions options = server.options();
  options.api_key = ValueOrThrow(server.client().CreateKey(
                                     Proto("name: 'k' role: ROLE_ENROL calls_per_second: 100")))
                        .key();
  const Workload status = MakeRoundRobinWorkload({MakeStep("GetStatus", v1::GetStatusRequest())});
  EXPECT_TRUE(RunLoad(options, status, {.seconds = 1, .warmup_seconds = 0, .rate = 90}).clean());
  const LoadResult above =
      RunLoad(options, status, {.seconds = 0.2, .warmup_seconds = 0, .rate = 5000});
  EXPECT_THAT(above.by_reason, testing::ElementsAre(testing::Key("RATE_LIMITED")));
}

TEST(Health, NeedsNoKeyAndTellsAWatcherOfTheStop) {
  TestServer server;
  const ClientOptions keyless{.server = server.options().server};
  const LoadPlan once{.seconds = 0.01, .warmup_seconds = 0, .rate = 1};
  Step check = MakeHealthStep();
  EXPECT_EQ(RunLoad(keyless, MakeRoundRobinWorkload({check}), once).total.good(), 1);
  check.requests = {"\n\x05other"};
  EXPECT_THAT(RunLoad(keyless, MakeRoundRobinWorkload({check}), once).by_reason,
              testing::ElementsAre(testing::Key("NOT_FOUND")));

  // SERVING, and then NOT_SERVING.
  const Step watch{.name = "Watch",
                   .path = "/grpc.health.v1.Health/Watch",
                   .requests = {""},
                   .streams = true,
                   .expected = "\x08\x01\x08\x02"};
  const LoadResult watched = RunLoad(keyless, MakeRoundRobinWorkload({watch}),
                                     {.seconds = 60, .warmup_seconds = 0, .rate = 0.01},
                                     [&](const LoadProgress& progress) {
                                       return progress.seconds < 1 || server.Stop().exit_code != 0;
                                     });
  EXPECT_EQ(watched.total.good(), 1);
}

}  // namespace
}  // namespace facespace
