// facespace-load, and the parts of it that the benchmarks use.

#include <gmock/gmock.h>

#include <nlohmann/json.hpp>
#include <random>
#include <thread>

#include "client/load/driver.h"
#include "client/load/fill.h"
#include "client/load/scenario.h"
#include "client/load/sweep.h"
#include "core/base/file.h"
#include "proto/api/wire.h"
#include "tests/service/messages.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

Process StartLoad(const TestServer& server, std::vector<std::string> flags) {
  flags.insert(flags.begin(), {"facespace-load", "--server", server.options().server, "--json",
                               "--warmup", "0", "--max-images", "10"});
  return Process(flags, {{"FACESPACE_API_KEY", server.options().api_key}});
}

TEST(Load, CallsEveryRpcAndLeavesNothingBehind) {
  const TestServer server;
  const Client& client = server.client();
  EnrollPeople(client, 3, 2);
  const std::string spare_model =
      server.Save("spare", TrainSyntheticModel({.method = Method::kEigenfaces}));
  Scenario scenario(client,
                    {.batch = 2, .model_file = ValueOrThrow(ReadFile(spare_model, 1 << 30))},
                    RenderSamples(/*photos=*/false, 4));
  std::set<std::string> called;
  for (const std::string& name : ListOperationNames()) {
    const LoadResult run = RunLoad(server.options(), ValueOrThrow(scenario.Prepare(name)),
                                   {.seconds = 0.05, .warmup_seconds = 0, .concurrency = 1});
    EXPECT_TRUE(run.clean()) << name;
    for (const auto& [method, statistics] : run.by_method) {
      if (statistics.good() > 0) called.insert(method);
    }
  }
  for (int i = 0; i < GetApiDescriptor().method_count(); ++i) {
    EXPECT_THAT(called, testing::Contains(GetApiDescriptor().method(i)->name()));
  }
  ValueOrThrow(scenario.CleanUp());
  EXPECT_EQ(ValueOrThrow(CountFaces(client, "")), 6);
  EXPECT_EQ(ValueOrThrow(client.ListGalleries()).galleries_size(), 1);
  EXPECT_EQ(ValueOrThrow(client.ListModels()).models_size(), 1);
  EXPECT_EQ(ValueOrThrow(client.ListKeys()).keys_size(), 0);
}

TEST(Load, FillsThenSendsAMixAtItsRate) {
  const TestServer server;
  const std::string page = server.directory() / "plot.html";
  for (const char* faces : {"7", "6000"}) {
    const ProcessResult result =
        StartLoad(server, {"--gallery", "big", "--fill", faces, "--rpc", "identify=3,enroll=1",
                           "--rate", "200", "--seconds", "0.499", "--html", page})
            .Wait();
    ASSERT_EQ(result.exit_code, 0) << result.err << result.out;
    const auto json = nlohmann::json::parse(result.out);
    EXPECT_EQ(json["methods"]["Identify"]["good"], 75);
    EXPECT_EQ(json["methods"]["Enroll"]["good"], 25);
    EXPECT_EQ(json["errors"], 0);
    EXPECT_GT(json["latencyMs"]["p50"], 0);
    EXPECT_EQ(ValueOrThrow(CountFaces(server.client(), "big")), std::stoi(faces));
  }
  EXPECT_THAT(ValueOrThrow(ReadFile(page, 1 << 20)), testing::HasSubstr("<polyline"));
  EXPECT_EQ(StartLoad(server, {"--fill", "5"}).Wait().exit_code, 2);
  EXPECT_THAT(StartLoad(server, {"--rpc", "identity"}).Wait().err,
              testing::HasSubstr("no operation \"identity\""));
}

TEST(Load, CountsErrorsAndWrongAnswersApart) {
  const TestServer server;
  EnrollPeople(server.client(), 2, 2);
  std::vector<LoadSample> samples(2);
  samples[0].input.set_image(RenderFacePng(1, 1));
  samples[1].input.set_image("not an image");
  Scenario scenario(server.client(), {.top_k = 1}, samples);
  const Workload workload = ValueOrThrow(scenario.Prepare("identify"));
  const LoadPlan plan{.seconds = 0.0999, .warmup_seconds = 0, .rate = 100};

  // A new revision alone does not make a response incorrect.
  EnrollPeople(server.client(), 1, 1, "other");
  const LoadResult before = RunLoad(server.options(), workload, plan);
  EXPECT_EQ(before.total.good(), 5);
  EXPECT_EQ(before.by_reason.at("IMAGE_FORMAT_UNSUPPORTED").count, 5);

  ValueOrThrow(server.client().UpdateSubject(Proto("subject: 'person 1' new_subject: 'Ada'")));
  const LoadResult after = RunLoad(server.options(), workload, plan);
  EXPECT_EQ(after.total.wrong, 5);
  EXPECT_EQ(after.total.errors, 5);
  EXPECT_EQ(after.total.calls_per_second, 0);
}

TEST(Load, CallsThatShareAScanGetTheirOwnAnswers) {
  const TestServer server(TrainSyntheticModel({.method = Method::kEigenfaces}));
  const std::vector<LoadSample> samples = RenderSamples(/*photos=*/false, 40);
  const int dimensions = ValueOrThrow(server.client().GetStatus()).model().dimensions();
  ValueOrThrow(FillGallery(server.client(), "", samples, 1'100'000 / dimensions));
  Scenario scenario(server.client(), {.top_k = 3}, samples);
  const LoadResult run =
      RunLoad(server.options(), ValueOrThrow(scenario.Prepare("identify=9,verify=1")),
              {.seconds = 0.3, .warmup_seconds = 0, .concurrency = 64});
  EXPECT_TRUE(run.clean());
  EXPECT_GE(run.total.good(), 64);
  const auto answer =
      ValueOrThrow(server.client().Identify(MakeIdentifyRequest(samples[7].input.image(), 1)));
  EXPECT_EQ(answer.faces(0).candidates(0).subject(), samples[7].label);
}

TEST(Load, TimesACallFromWhenItWasDue) {
  const TestServer server;
  // The sender stalls, so most calls are sent late and then complete quickly.
  const Workload stalling_workload =
      [first = true, health = MakeRoundRobinWorkload({MakeHealthStep()})]() mutable {
        if (std::exchange(first, false))
          std::this_thread::sleep_for(std::chrono::milliseconds(400));
        return health();
      };
  const LoadResult run = RunLoad(server.options(), stalling_workload,
                                 {.seconds = 0.1999, .warmup_seconds = 0, .rate = 100});
  EXPECT_EQ(run.total.good(), 20);
  EXPECT_GE(run.total.latencies.QuantileMs(0), 200);
}

TEST(Load, ReportsAndCleansUpWhenInterrupted) {
  const TestServer server;
  Process load = StartLoad(server, {"--rpc", "enroll", "--rate", "50", "--seconds", "60"});
  while (load.Running() && ValueOrThrow(server.client().GetStatus()).revision() < 10) {
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
  }
  load.Signal(SIGINT);
  const auto json = nlohmann::json::parse(load.Wait().out);
  EXPECT_GT(json["good"], 0);
  EXPECT_LT(json["seconds"], 60);
  EXPECT_EQ(ValueOrThrow(server.client().ListGalleries()).galleries_size(), 1);
}

TEST(Load, QuantilesAreWithinOnePercent) {
  std::mt19937 random(1);
  std::lognormal_distribution<double> draw(3, 2);
  std::vector<double> exact(5000);
  LatencyHistogram latencies;
  for (double& ms : exact) latencies.Add(ms = draw(random));
  std::ranges::sort(exact);
  for (const int rank : {1, 625, 2500, 4375, 5000}) {
    EXPECT_NEAR(latencies.QuantileMs(rank / 5000.0) / exact[rank - 1], 1, 0.01);
  }
}

TEST(Load, ASweepFindsTheKnee) {
  for (const double knee : {5.0, 130.0, 777.0, 1000.0, 1900.0}) {
    const Sweep sweep = SweepRates({.ms = 10}, [&](double rate) {
      LoadResult run;
      run.seconds = 1;
      run.rate = rate;
      run.operations = 1000;
      run.total.latencies.Add(rate <= knee ? 1 : 100);
      return run;
    });
    const double found = sweep.best ? sweep.runs[*sweep.best].rate : 0;
    EXPECT_LE(found, knee);
    EXPECT_GT(found, knee - 1000.0 / 80);
  }
}

}  // namespace
}  // namespace facespace
