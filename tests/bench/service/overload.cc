// Overload, memory and soak benchmarks.

#include <future>
#include <random>

#include "absl/strings/str_format.h"
#include "client/load/fill.h"
#include "core/base/parallel.h"
#include "tests/bench/service/loads.h"
#include "tests/bench/service/sections.h"
#include "tests/support/status.h"
#include "tests/support/usage.h"

namespace facespace {
namespace {

using std::chrono::milliseconds;

constexpr int kOverloadFactor = 10;

void MeasureOverload(const char* title, TestServer& server) {
  const std::vector<LoadSample> photos = LoadSamples("lfw", 200);
  ValueOrThrow(FillGallery(server.client(), "", photos, 100));
  const Workload load = MakeIdentifyWorkload(server, photos);
  const int pid = server.process().pid();
  absl::PrintF("%s\n", title);
  for (const milliseconds deadline : {milliseconds(1000), milliseconds(60'000)}) {
    const double peak =
        RunLoadOrThrow(server.options(), load, MakeSaturatingPlan(3)).total.calls_per_second;
    const double idle_mib = GetResidentMib(pid);
    auto health = std::async(std::launch::async, [&] {
      return RunLoadOrThrow(server.options(), MakeRoundRobinWorkload({MakeHealthStep()}),
                            {.seconds = 6, .rate = 20});
    });
    ClientOptions options = server.options();
    options.deadline = deadline;
    LoadPlan plan = MakeSaturatingPlan(5);
    plan.warmup_seconds = 2;
    plan.rate = kOverloadFactor * peak;
    double peak_mib = 0;
    const LoadResult run = RunLoad(options, load, plan, [&](const LoadProgress&) {
      peak_mib = std::max(peak_mib, GetResidentMib(pid));
      return true;
    });
    const LatencyHistogram checks = health.get().total.latencies;
    absl::PrintF(
        "  deadline %2d s: peak %.0f a second; offered %.0f, good %.0f (%.0f%%), wrong %d; memory "
        "%.0f to %.0f MiB; all %d health checks within %.0f ms;",
        deadline.count() / 1000, peak, plan.rate, run.total.calls_per_second,
        100 * run.total.calls_per_second / peak, run.total.wrong, idle_mib, peak_mib,
        checks.count(), checks.max_ms());
    for (const auto& [reason, errors] : run.by_reason) absl::PrintF(" %d %s", errors.count, reason);
    absl::PrintF("\n");
  }
}

}  // namespace

void BenchOverload() {
  absl::PrintF("Identify of 250x250 photos at %d times capacity, open loop.\n", kOverloadFactor);
  std::optional<TestServer> server(std::in_place, /*model=*/"");
  MeasureOverload("The load generator on the server's cores:", *server);
  {
    const ScopedCpuAffinity cores(0, GetCoreCount() / 2);
    server.emplace(/*model=*/"");
  }
  const ScopedCpuAffinity cores(GetCoreCount() / 2, GetCoreCount());
  MeasureOverload("Each on its own half of the cores:", *server);
}

void BenchMemory() {
  constexpr int kPhotos = 10'000;
  constexpr int kPhotosPerReading = 1000;
  std::vector<LoadSample> photos = LoadSamples("lfw", 500);
  ParallelFor(photos.size(), [&](size_t i) {
    std::mt19937 rng(i);
    std::uniform_real_distribution<double> uniform;
    const double side = i % 100 == 0 ? 3000 - i : 100 * std::pow(10, uniform(rng));
    const double aspect = 0.7 + 0.7 * uniform(rng);
    photos[i] =
        MakeEnlargedPhoto(photos[i], {static_cast<int>(side * aspect), static_cast<int>(side)});
  });
  TestServer server(/*model=*/"");
  ValueOrThrow(FillGallery(server.client(), "", photos, 100));
  const int pid = server.process().pid();
  absl::PrintF(
      "Identify of %d photos in %d sizes, from 100 to 3,000 pixels high.\n"
      "Resident MiB at the start and after each %d: %.0f",
      kPhotos, photos.size(), kPhotosPerReading, GetResidentMib(pid));
  for (int done = 0; done < kPhotos; done += kPhotosPerReading) {
    std::ranges::shuffle(photos, std::mt19937(done));
    ParallelFor(
        kPhotosPerReading,
        [&](size_t i) {
          ValueOrThrow(server.client().Identify(
              MakeIdentifyRequest(photos[i % photos.size()].input.image())));
        },
        4 * GetCoreCount());
    absl::PrintF(" %.0f", GetResidentMib(pid));
  }
  absl::PrintF("; at most %.0f\n", GetPeakResidentMib(pid));
}

void BenchSoak() {
  constexpr int kMinutes = 20;
  // Each write is reverted, so that gallery sizes stay constant.
  const std::string mix =
      "identify=1200,verify=200,compare=40,face-score=40,detect=40,project=40,reconstruct=20,"
      "identify-stream=20,track=20,delete-subject=100,delete-face=100,delete-gallery=10,"
      "revoke-key=10,get-subject=40,list-subjects=40,get-face=40,get-metrics=10,health=28,backup=1,"
      "activate-model=1";
  TestServer server(/*model=*/"");
  const int pid = server.process().pid();
  ValueOrThrow(FillGallery(server.client(), "", LoadSamples("lfw", 300), 10'000));
  Scenario scenario(server.client(), {.batch = 4}, LoadSamples("lfw", 199));
  const LoadPlan plan{.seconds = 60 * kMinutes, .rate = 30, .poisson = true, .connections = 4};
  absl::PrintF("%d minutes of %.0f mixed operations a second.\nResident MiB each minute:", kMinutes,
               plan.rate);
  int minutes = 0;
  const LoadResult run = RunLoadOrThrow(server.options(), ValueOrThrow(scenario.Prepare(mix)), plan,
                                        [&](const LoadProgress& progress) {
                                          if (progress.seconds >= 60 * minutes) {
                                            ++minutes;
                                            absl::PrintF(" %.0f", GetResidentMib(pid));
                                            std::fflush(stdout);
                                          }
                                          return true;
                                        });
  absl::PrintF(" %.0f\n%d calls of %d methods: %d errors, %d wrong answers\n", GetResidentMib(pid),
               run.total.calls(), run.by_method.size(), run.total.errors, run.total.wrong);
}

}  // namespace facespace
