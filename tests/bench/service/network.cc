// A whole Identify under `sface`, beside the same network in other runtimes.

#include <map>
#include <sstream>

#include "client/load/fill.h"
#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/train/dataset/dataset.h"
#include "proto/limits.h"
#include "tests/bench/search/timing.h"
#include "tests/bench/service/loads.h"
#include "tests/bench/service/sections.h"
#include "tests/service/sface.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr size_t kNetworkRoundCount = 5;
constexpr size_t kPhotosPerRound = 20;

struct Speed {
  Timings milliseconds;
  Timings photos_per_second;
  Timings latency_ratios;
  Timings throughput_ratios;
};

void MeasureServer(const TestServer& server, std::span<const std::string> files, Speed& speed) {
  std::vector<v1::IdentifyRequest> requests;
  for (const std::string& file : files) {
    requests.push_back(MakeIdentifyRequest(ValueOrThrow(ReadFile(file, kMaxImageBytes))));
    requests.back().mutable_input()->set_face(v1::FACE_CHOICE_CENTRAL);
  }
  const auto identify = [&](size_t i) {
    ValueOrThrow(server.client().Identify(requests[i % requests.size()]));
  };
  Timings milliseconds;
  for (size_t i = 0; i < 3 * requests.size(); ++i) {
    milliseconds.values.push_back(Milliseconds([&] { identify(i); }));
  }
  speed.milliseconds.values.push_back(milliseconds.median());
  const size_t call_count = 6 * requests.size();
  speed.photos_per_second.values.push_back(1000.0 * call_count / Milliseconds([&] {
                                             ParallelFor(call_count, identify, 2 * GetCoreCount());
                                           }));
}

}  // namespace

void BenchNetwork() {
  const Dataset lfw = ValueOrThrow(ReadDataset(GetDataPath("lfw")));
  const TestServer server(GetSFaceModel());
  ValueOrThrow(FillGallery(server.client(), "", LoadSamples("lfw", 400), 400));
  Speed ours;
  std::map<std::string, Speed> peers;
  for (size_t round = 0; round < kNetworkRoundCount; ++round) {
    std::vector<std::string> command{FACESPACE_ONNX_PEER, FACESPACE_ONNX_PREFIX,
                                     GetDataPath("models")};
    for (size_t i = 0; i < kPhotosPerRound; ++i) {
      command.push_back(lfw.images[i * lfw.images.size() / kPhotosPerRound + round].path);
    }
    MeasureServer(server, std::span(command).last(kPhotosPerRound), ours);
    const ProcessResult result = RunProgram(command);
    if (result.exit_code != 0) throw std::runtime_error(result.err);
    std::istringstream output(result.out);
    std::string name;
    for (double milliseconds = 0, rate = 0;
         std::getline(output >> milliseconds >> rate >> std::ws, name);) {
      Speed& peer = peers[name];
      peer.milliseconds.values.push_back(milliseconds);
      peer.photos_per_second.values.push_back(rate);
      peer.latency_ratios.values.push_back(milliseconds / ours.milliseconds.values.back());
      peer.throughput_ratios.values.push_back(ours.photos_per_second.values.back() / rate);
    }
  }
  absl::PrintF(
      "The central face of a 250x250 photo. Median (quartiles) of %d rounds.\n"
      "%-28s %-20s %-18s %-18s %s\n%-28s %-20s %-18s %s\n",
      kNetworkRoundCount, "", "ms on one thread", "ratio", "photos a second", "ratio",
      "facespace, over gRPC", ours.milliseconds.Text(), "", ours.photos_per_second.Text());
  for (const auto& [name, peer] : peers) {
    absl::PrintF("%-28s %-20s %-18s %-18s %s\n", name, peer.milliseconds.Text(),
                 peer.latency_ratios.Text(), peer.photos_per_second.Text(),
                 peer.throughput_ratios.Text());
  }
}

}  // namespace facespace
