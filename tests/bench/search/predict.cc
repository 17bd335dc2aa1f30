#include "core/gallery/gallery.h"
#include "core/model/calibration.h"
#include "core/model/projector.h"
#include "core/train/methods/calibrate.h"
#include "tests/bench/search/inputs.h"
#include "tests/bench/search/sections.h"
#include "tests/bench/search/timing.h"

namespace facespace {
namespace {

std::vector<float> ToFloats(const cv::Mat& matrix) {
  cv::Mat floats;
  matrix.convertTo(floats, CV_32F);
  return floats.reshape(1, 1);
}

std::vector<float> Project(const Projector& projector, const cv::Mat& image) {
  std::vector<float> weights(projector.rows());
  projector.Apply(std::span<const uint8_t>(image.data, image.total()), weights);
  return weights;
}

}  // namespace

bool BenchPredict() {
  const std::optional<OrlEigenfaces>& orl = GetOrl();
  if (!orl) {
    absl::PrintF("Projecting and searching: skipped, ORL is missing\n\n");
    return true;
  }
  cv::setNumThreads(1);
  const Projector projector(ToFloats(orl->recognizer->getEigenVectors().t()),
                            ToFloats(orl->recognizer->getMean()));
  LabelledWeights enrolled{.weights = {}, .people = orl->people};
  std::vector<cv::Mat> probes(orl->images.size());
  for (size_t i = 0; i < probes.size(); ++i) {
    std::ranges::copy(Project(projector, orl->images[i]), std::back_inserter(enrolled.weights));
    cv::flip(orl->images[i], probes[i], 1);  // Mirrored, so that no probe is a copy of a face.
  }
  const Matching matching{kBenchDimensions, Metric::kL2};
  GalleryWriter writer(
      std::make_shared<const Calibration>(matching, CalibrateMatching(matching, {}, enrolled)));
  for (FaceId i = 0; i < std::ssize(probes); ++i) {
    writer.Add(orl->people[i], i + 1, {&enrolled.weights[i * kBenchDimensions], kBenchDimensions});
  }
  const std::shared_ptr<const Gallery> gallery = writer.Publish();

  Timings projecting, identifying, both, peer;
  std::vector<int> ours(probes.size()), theirs(probes.size());
  for (int round = 0; round < 3; ++round) {
    for (size_t i = 0; i < probes.size(); ++i) {
      std::vector<float> weights;
      projecting.values.push_back(1000 *
                                  Milliseconds([&] { weights = Project(projector, probes[i]); }));
      identifying.values.push_back(
          1000 * Milliseconds([&] {
            ours[i] =
                static_cast<int>(gallery->Identify(weights, {.top_k = 1}).candidates[0].subject);
          }));
      both.values.push_back(projecting.values.back() + identifying.values.back());
    }
    for (size_t i = 0; i < probes.size(); ++i) {
      peer.values.push_back(1000 *
                            Milliseconds([&] { theirs[i] = orl->recognizer->predict(probes[i]); }));
    }
  }
  absl::PrintF(
      "92x112 pixels to a verdict, %d components, %d faces. Median us (quartiles).\n"
      "facespace      %s: projecting %.3g, identifying %.3g\n"
      "OpenCV %-7s %s\nratio          %.1fx\n\n",
      kBenchDimensions, probes.size(), both.Text(), projecting.median(), identifying.median(),
      CV_VERSION, peer.Text(), peer.median() / both.median());
  return ours == theirs;
}

}  // namespace facespace
