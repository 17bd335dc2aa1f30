// service_bench [SECTION...]: measures the server over gRPC, against its peers.

#include "tests/bench/service/peers.h"
#include "tests/bench/service/runner.h"
#include "tests/bench/service/sections.h"

namespace facespace {
namespace {

int Main(std::span<char* const> arguments) {
  if (!arguments.empty() && arguments[0] == kPeerFlag) return ServePeer(arguments.subspan(1));
  const BenchSection sections[] = {
      {"orl", BenchOrlGallery, {"orl"}},
      {"large", BenchLargeGallery, {"orl"}},
      {"weights", BenchWeights, {"orl"}},
      {"photo", BenchPhoto, {"orl", "lfw", "lfw-pairs.txt"}},
      {"network", BenchNetwork, {"lfw", "models"}},
      {"beside-aligned", BenchInterferenceAligned, {"orl", "lfw"}},
      {"beside-photos", BenchInterferencePhotos, {"lfw"}},
      {"overload", BenchOverload, {"lfw"}},
      {"memory", BenchMemory, {"lfw"}},
      {"soak", BenchSoak, {"lfw"}, /*by_default=*/false},
  };
  return RunBenchSections(sections, arguments);
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) { return facespace::Main({argv + 1, argv + argc}); }
