#include <unistd.h>

#include <fstream>
#include <numeric>

#include "core/gallery/gallery.h"
#include "core/model/calibration.h"
#include "tests/bench/search/inputs.h"
#include "tests/bench/search/sections.h"
#include "tests/bench/search/timing.h"

namespace facespace {
namespace {

constexpr FaceId kBulkFaces = 2000;
constexpr FaceId kChanges = 20'000;

double GetResidentMb() {
  double total = 0, resident = 0;
  std::ifstream("/proc/self/statm") >> total >> resident;
  return resident * static_cast<double>(sysconf(_SC_PAGESIZE)) / 1e6;
}

std::string FormatMeanAndMax(const Timings& timings) {
  const double sum = std::reduce(timings.values.begin(), timings.values.end());
  return absl::StrFormat("%.1f / %.0f", 1000 * sum / static_cast<double>(timings.values.size()),
                         1000 * timings.Quantile(1));
}

}  // namespace

bool BenchWrites() {
  const std::vector<float> rows =
      MakeNormalRows(1'000'000, std::vector<float>(kBenchDimensions, 1));
  absl::PrintF(
      "Writes of %d weights, a subject a face. Each change is published (mean / worst us).\n"
      "%9s %7s %6s %15s %15s %15s\n",
      kBenchDimensions, "faces", "load s", "MB", "bulk faces/s", "one add", "one remove");
  bool correct = true;
  for (const FaceId faces : {1'000'000, 100'000}) {
    const double before_mb = GetResidentMb();
    GalleryWriter writer(std::make_shared<const Calibration>(
        Matching{kBenchDimensions, Metric::kCosine}, v1::MatchCalibration()));
    std::shared_ptr<const Gallery> gallery;
    FaceId last = 0;
    const auto add = [&](FaceId count) {
      return Milliseconds([&] {
        for (const FaceId end = last + count; last < end; ++last) {
          writer.Add(last + 1, last + 1,
                     {&rows[last % faces * kBenchDimensions], kBenchDimensions});
        }
        gallery = writer.Publish();
      });
    };
    const double load_ms = add(faces);
    const double mb = GetResidentMb() - before_mb;
    Timings adding, removing;
    for (FaceId change = 0; change < kChanges; ++change) {
      adding.values.push_back(add(1));
      const FaceId face = change * 7919 % faces + 1;
      removing.values.push_back(Milliseconds([&] {
        writer.Remove(face, face);
        gallery = writer.Publish();
      }));
    }
    correct = correct && gallery->face_count() == static_cast<size_t>(faces);
    double bulk_ms = 0;
    for (int batch = 0; batch < 50; ++batch) bulk_ms += add(kBulkFaces);
    absl::PrintF("%9d %7.2f %6.0f %15.0f %15s %15s\n", faces, load_ms / 1000, mb,
                 50 * kBulkFaces * 1000 / bulk_ms, FormatMeanAndMax(adding),
                 FormatMeanAndMax(removing));
  }
  absl::PrintF("\n");
  return correct;
}

}  // namespace facespace
