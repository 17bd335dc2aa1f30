// Compares the server's CPU time for a whole Identify call with that of dlib's HOG detector on
// decoded pixels.

#include <unistd.h>

#include "client/load/fill.h"
#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/image/mat.h"
#include "core/image/transform.h"
#include "proto/limits.h"
#include "tests/bench/locate/hog.h"
#include "tests/bench/search/timing.h"
#include "tests/bench/service/loads.h"
#include "tests/bench/service/runner.h"
#include "tests/support/status.h"
#include "tests/support/usage.h"

namespace facespace {
namespace {

constexpr int kRuns = 5;
using Files = std::vector<std::string>;

// Returns a `columns` x `rows` mosaic of `portraits`.
std::string MakeGroupPhoto(const Files& portraits, int columns, int rows) {
  constexpr int kSide = 250;
  const GreyImage group = MakeBlankImage({columns * kSide, rows * kSide});
  for (int i = 0; i < columns * rows; ++i) {
    View(Resize(DecodeImage(portraits.at(i)).value(), {kSide, kSide}))
        .copyTo(View(group)({i % columns * kSide, i / columns * kSide, kSide, kSide}));
  }
  return EncodeAs(".jpg", View(group));
}

// The peer gets large photos at the reduced size at which the server decodes them.
void Compare(TestServer& server, std::string_view name, const Files& files) {
  std::vector<GreyImage> decoded;
  for (const std::string& file : files) decoded.push_back(DecodeReduced(file, 700).value().image);
  const auto cpu_ms = [&](int pid, const auto& work) {
    const double start = GetCpuSeconds(pid);
    work();
    return 1e3 * (GetCpuSeconds(pid) - start) / files.size();
  };
  Timings ours;
  Timings hog;
  size_t our_faces = 0;
  size_t hog_faces = 0;
  for (int run = 0; run < kRuns; ++run) {
    ours.values.push_back(cpu_ms(server.process().pid(), [&] {
      for (const std::string& file : files)
        our_faces += ValueOrThrow(server.client().Identify(MakeIdentifyRequest(file))).faces_size();
    }));
    hog.values.push_back(cpu_ms(getpid(), [&] {
      for (const GreyImage& photo : decoded) hog_faces += CountHogFaces(photo);
    }));
  }
  absl::PrintF("%-28s %-20s %-20s %5.1fx  %d / %d\n", name, ours.Text(), hog.Text(),
               hog.median() / ours.median(), our_faces / kRuns, hog_faces / kRuns);
}

void BenchAgainstHog() {
  TestServer server(/*model=*/"");
  ValueOrThrow(FillGallery(server.client(), "", LoadSamples("lfw", 400), 400));
  Files portraits;
  for (const LoadSample& sample : LoadSamples("lfw", 303))
    portraits.push_back(sample.input.image());
  CountHogFaces(MakeBlankImage({80, 80}));  // Loads the peer's model.
  absl::PrintF("CPU ms a photo: median (quartiles) of %d runs\n%-28s %-20s %-20s %6s  %s\n", kRuns,
               "Photo", "Identify", "dlib " + DlibVersion() + " HOG", "Ratio", "Faces");
  Compare(server, "LFW, 250x250", portraits);
  Compare(server, "Group of 12, 1000x750", {MakeGroupPhoto(portraits, 4, 3)});
  Compare(server, "Portrait, 12 megapixels",
          {ValueOrThrow(
              ReadFile(GetDataPath("formats/same-face/phone-12-megapixel.jpg"), kMaxImageBytes))});
  Compare(server, "Group of 192, 12 megapixels", {MakeGroupPhoto(portraits, 16, 12)});
}

}  // namespace
}  // namespace facespace

int main() {
  const facespace::BenchSection sections[] = {
      {"hog", facespace::BenchAgainstHog, {"lfw", "formats"}}};
  return facespace::RunBenchSections(sections, {});
}
