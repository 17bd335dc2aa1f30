// Throughput, measured alternately with a peer on the same cores.

#include <grpcpp/grpcpp.h>

#include <atomic>

#include "client/load/fill.h"
#include "core/base/parallel.h"
#include "tests/bench/search/inputs.h"
#include "tests/bench/search/timing.h"
#include "tests/bench/service/loads.h"
#include "tests/bench/service/peers.h"
#include "tests/bench/service/sections.h"
#include "tests/support/status.h"
#include "tests/support/usage.h"

namespace facespace {
namespace {

constexpr int kThroughputRounds = 7;
constexpr size_t kOrlFaces = 400;

struct ServerUnderTest {
  void Measure(double seconds) {
    const double cpu_before = GetCpuSeconds(pid);
    std::atomic<size_t> calls = 0;  // Includes warm-up calls.
    const Workload counted = [&] {
      ++calls;
      return workload();
    };
    LoadPlan plan = MakeSaturatingPlan(seconds);
    plan.concurrency = calls_per_core * GetCoreCount();
    rates.values.push_back(RunLoadOrThrow(options, counted, plan).total.calls_per_second);
    cpu_us.values.push_back(1e6 * (GetCpuSeconds(pid) - cpu_before) / calls);
  }

  std::string name;
  ClientOptions options;
  int pid;
  Workload workload;
  int calls_per_core = 32;  // Concurrent calls.
  Timings rates{};
  Timings cpu_us{};
};

void CompareThroughput(const std::string& title, ServerUnderTest ours, ServerUnderTest peer,
                       double seconds) {
  Timings ratios;
  for (int round = 0; round < kThroughputRounds; ++round) {
    ours.Measure(seconds);
    peer.Measure(seconds);
    ratios.values.push_back(ours.rates.values.back() / peer.rates.values.back());
  }
  absl::PrintF("%s\nMedian (quartiles) of %d rounds, gRPC %s.\n", title, kThroughputRounds,
               grpc::Version());
  for (const ServerUnderTest* side : {&ours, &peer}) {
    absl::PrintF("%-14s %6.0f (%.0f-%.0f) calls a second; %.1f us of the server's CPU each\n",
                 side->name, side->rates.median(), side->rates.Quantile(0.25),
                 side->rates.Quantile(0.75), side->cpu_us.median());
  }
  absl::PrintF("ratio          %s\n", ratios.Text());
}

void CompareWithOpenCv(size_t faces, double seconds) {
  TestServer server(TrainOrlModel());
  const std::vector<LoadSample> orl = LoadSamples("orl", kOrlFaces);
  ValueOrThrow(FillGallery(server.client(), "", orl, faces));

  std::vector<LoadSample> rows = ValueOrThrow(ProjectSamples(server.client(), orl));
  const ImpostorGenerator strangers(rows);
  while (rows.size() < faces) {
    LoadSample& filler = rows.emplace_back(LoadSample{Cat("filler ", rows.size() + 1), {}});
    *filler.input.mutable_weights() = strangers.Draw(rows.size() - 1);
  }
  std::string floats;
  for (const LoadSample& row : rows) {
    floats.append(reinterpret_cast<const char*>(row.input.weights().values().data()),
                  kBenchDimensions * sizeof(float));
  }
  const PeerServer peer({server.Save("rows", floats)});

  const std::vector<LoadSample> probes = LoadMirroredOrl();
  const Client peer_client(peer.options());
  for (const LoadSample& probe : probes) {
    const v1::IdentifyRequest request = MakeIdentifyRequest(probe.input.image(), /*top_k=*/1);
    const int row = std::stoi(ValueOrThrow(peer_client.Identify(request)).faces(0).subject());
    if (ValueOrThrow(server.client().Identify(request)).faces(0).candidates(0).subject() !=
        rows[row].label) {
      throw std::runtime_error("the nearest subject is not the one that OpenCV's scan finds");
    }
  }
  // With more concurrency, the peer's queue would outlast a round.
  const int peer_calls_per_core = faces > kOrlFaces ? 4 : 32;
  CompareThroughput(
      Cat("Identify of 92x112 images, 128 eigenfaces, ", faces, " faces. Both name the same ",
          "nearest subject for all ", probes.size(), " probes."),
      {"facespace", server.OptionsWithNewKey(v1::ROLE_ENROL), server.process().pid(),
       MakeIdentifyWorkload(server, probes)},
      {"OpenCV " CV_VERSION, peer.options(), peer.pid(), MakeUncheckedIdentifyWorkload(probes),
       peer_calls_per_core},
      seconds);
}

}  // namespace

void BenchOrlGallery() { CompareWithOpenCv(kOrlFaces, 1); }
void BenchLargeGallery() { CompareWithOpenCv(100'000, 1.5); }

void BenchWeights() {
  TestServer server(TrainOrlModel());
  ValueOrThrow(FillGallery(server.client(), "", LoadSamples("orl", kOrlFaces), kOrlFaces));
  const std::vector<LoadSample> probes = LoadMirroredOrl();
  const PeerServer peer;
  // Higher concurrency speeds up both servers, because their cores idle less.
  for (const int calls_per_core : {32, 128}) {
    CompareThroughput(
        Cat("Identify of 128 weights, 400 faces, key checked, ", calls_per_core * GetCoreCount(),
            " calls at a time."),
        {"facespace", server.OptionsWithNewKey(v1::ROLE_ENROL), server.process().pid(),
         MakeIdentifyWorkload(server, probes, {.weights = true}), calls_per_core},
        {"an empty call", peer.options(), peer.pid(),
         MakeUncheckedIdentifyWorkload(ValueOrThrow(ProjectSamples(server.client(), probes))),
         calls_per_core},
        1);
  }
}

}  // namespace facespace
