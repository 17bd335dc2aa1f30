#include <algorithm>
#include <cmath>

#include "core/base/unicode.h"
#include "core/train/dataset/weights_file.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

void FuzzOneInput(std::string_view bytes) {
  WeightsReader reader = ValueOrThrow(WeightsReader::Open(WriteScratchFile("weights", bytes)));
  for (size_t calls = 0;; ++calls) {
    Require(calls <= bytes.size(), "the reader reaches the end");
    const auto face = reader.Next();
    RequireWellFormedStatus(face.status());
    if (!face.ok()) continue;
    if (!*face) return;
    Require(!ToNfc((*face)->subject()).value_or("").empty(), "a subject is text");
    Require(
        std::ranges::all_of((*face)->weights(), [](float weight) { return std::isfinite(weight); }),
        "weights are finite");
  }
}

}  // namespace

std::vector<std::string> MakeFuzzSeeds() {
  return {R"({"subject":"Ada","modelId":"5f0c","weights":[812.5,-77.25,1e-3]})"
          "\n",
          "\uFEFF"
          R"({"subject":"Zo\u00eb \"Z\"","model_id":"a","weights":["1"],"more":{"a":[null]}})"
          "\r\n\r\n"
          R"({"subject":"b","modelId":"a","weights":[3e38]})"};
}

}  // namespace facespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  facespace::FuzzOneInput(facespace::AsText(data, size));
  return 0;
}
