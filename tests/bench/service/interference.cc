// Latency of small calls under interference from a client that sends large photos or writes.

#include <future>

#include "client/load/fill.h"
#include "tests/bench/search/timing.h"
#include "tests/bench/service/loads.h"
#include "tests/bench/service/sections.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr int kInterferenceRounds = 5;

struct Interferer {
  const char* name;
  Workload workload;  // Null for the baseline without interference.
  double rate = 0;
  Timings p99_ms{};
  Timings ratios{};
  Timings median_ms{};
};

// `photo_call` names the operation that receives the large photos.
void MeasureInterference(const char* title, const TestServer& server,
                         const std::vector<LoadSample>& faces,
                         const std::vector<LoadSample>& probes, const char* photo_call,
                         double seconds) {
  const Client& client = server.client();
  ValueOrThrow(FillGallery(client, "", faces, std::ssize(faces)));
  // Writes go to the searched gallery, so responses may change and are not checked.
  const Workload load = MakeUncheckedIdentifyWorkload(probes);
  const double capacity =
      RunLoadOrThrow(server.options(), load, MakeSaturatingPlan(2)).total.calls_per_second;

  Scenario photos(client, {}, {MakeEnlargedPhoto(LoadSamples("lfw", 1)[0], kTwelveMegapixels)});
  Scenario writes(client, {.write_gallery = "default", .weights = true}, faces);
  Interferer interferers[] = {
      {"alone", nullptr},
      {"2 photos of 12 megapixels", ValueOrThrow(photos.Prepare(photo_call)), 2},
      {"50 enrolments, 50 deletions", ValueOrThrow(writes.Prepare("delete-subject")), 50}};
  for (int round = 0; round < kInterferenceRounds; ++round) {
    for (Interferer& interferer : interferers) {
      LoadPlan plan = MakeSaturatingPlan(seconds);
      plan.rate = interferer.rate;
      std::future<LoadResult> other;
      if (interferer.workload) {
        other = std::async(std::launch::async, [&, plan] {
          return RunLoadOrThrow(server.options(), interferer.workload, plan);
        });
      }
      plan.rate = capacity / 2;
      plan.poisson = true;
      const double p99 =
          RunLoadOrThrow(server.options(), load, plan).total.latencies.QuantileMs(0.99);
      interferer.p99_ms.values.push_back(p99);
      interferer.ratios.values.push_back(p99 / interferers[0].p99_ms.values.back());
      if (other.valid()) {
        interferer.median_ms.values.push_back(other.get().total.latencies.QuantileMs(0.5));
      }
    }
  }
  absl::PrintF(
      "%s at %.0f a second, half of capacity, with random gaps. Median (quartiles) of %d "
      "rounds.\n%-30s %-22s %-22s %s\n",
      title, capacity / 2, kInterferenceRounds, "beside, each second", "99th percentile, ms",
      "ratio", "their own median, ms");
  for (const Interferer& interferer : interferers) {
    absl::PrintF("%-30s %-22s %-22s %s\n", interferer.name, interferer.p99_ms.Text(),
                 interferer.workload ? interferer.ratios.Text() : "",
                 interferer.workload ? interferer.median_ms.Text() : "");
  }
}

}  // namespace

void BenchInterferenceAligned() {
  MeasureInterference("Identify of 92x112 images", TestServer(TrainOrlModel()),
                      LoadSamples("orl", 400), LoadMirroredOrl(), "detect", 2);
}

void BenchInterferencePhotos() {
  MeasureInterference("Identify of 250x250 photos", TestServer(/*model=*/""),
                      LoadSamples("lfw", 400), LoadSamples("lfw", 199), "identify", 3);
}

}  // namespace facespace
