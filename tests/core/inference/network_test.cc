#include "core/inference/network.h"

#include <hwy/targets.h>

#include <algorithm>
#include <cmath>
#include <future>
#include <numeric>
#include <random>
#include <ranges>

#include "core/inference/onnx_import.h"
#include "gmock/gmock.h"
#include "tests/support/onnx/onnx_writer.h"
#include "tests/support/status.h"

namespace facespace::inference {
namespace {

struct Sample {
  std::vector<uint8_t> pixels;
  Graph graph;
  std::vector<double> expected;
};

// Even seeds give a ResNet, and odd ones a MobileFaceNet. Sides are even and odd.
Sample MakeSample(int seed) {
  std::mt19937 rng(seed);
  const bool is_resnet = seed % 2 == 0;
  const int height = 17 + rng() % 50;
  const int width = is_resnet ? height : 17 + rng() % 50;
  std::vector<uint8_t> pixels(3 * height * width);
  for (uint8_t& pixel : pixels) pixel = rng();
  OnnxWriter writer(seed, height, width, pixels);
  const auto output = (is_resnet ? AddResNet : AddMobileFaceNet)(writer, 5 + rng() % 60);
  return {pixels, ValueOrThrow(ImportOnnx(writer.Serialize(output.name))), output.values};
}

double ComputeRelativeError(const std::vector<float>& actual, const std::vector<double>& expected) {
  EXPECT_EQ(actual.size(), expected.size());
  double error = 0;
  for (const auto [first, second] : std::views::zip(actual, expected)) {
    error += (first - second) * (first - second);
  }
  return std::sqrt(error /
                   std::inner_product(expected.begin(), expected.end(), expected.begin(), 0.0));
}

TEST(Network, MatchesPlainLoopsOnEveryTarget) {
  for (int seed = 0; seed < 12; ++seed) {
    const Sample sample = MakeSample(seed);
    const auto exact = ValueOrThrow(Network::Create(sample.graph));
    const auto quantized =
        ValueOrThrow(Network::Create(sample.graph, exact->MeasureRanges(sample.pixels)));
    for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
      SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << hwy::TargetName(target));
      hwy::SetSupportedTargetsForTest(target);
      EXPECT_LT(ComputeRelativeError(exact->Run(sample.pixels), sample.expected), 1e-4);
      const double error = ComputeRelativeError(quantized->Run(sample.pixels), sample.expected);
      EXPECT_LT(error, 0.05);
      EXPECT_GT(error, 1e-4) << "it did not run in int8";
    }
    hwy::SetSupportedTargetsForTest(0);
  }
}

TEST(Network, ComputesLargeLayersInBands) {
  std::vector<uint8_t> pixels(3 * 96 * 90);
  std::ranges::generate(pixels, std::mt19937(1));
  OnnxWriter writer(1, 96, 90, pixels);
  auto x = writer.Rectify(writer.Convolve(writer.input(), 64, {3, 1, 1}));
  x = writer.Convolve(writer.Convolve(x, 64, {3, 2, 1}, 64), 96, {3, 2, 1});
  x = writer.Dense(x, 8);
  const auto network =
      ValueOrThrow(Network::Create(ValueOrThrow(ImportOnnx(writer.Serialize(x.name)))));
  EXPECT_LT(ComputeRelativeError(network->Run(pixels), x.values), 1e-4);
}

TEST(Network, GivesTheSameResultAfterOtherImagesAndOnOtherThreads) {
  const Sample sample = MakeSample(3);
  const auto ranges = ValueOrThrow(Network::Create(sample.graph))->MeasureRanges(sample.pixels);
  const auto network = ValueOrThrow(Network::Create(sample.graph, ranges));
  const std::vector<float> expected = network->Run(sample.pixels);
  const auto run_repeatedly = [&] {
    for (int i = 0; i < 50; ++i) {
      network->Run(std::vector<uint8_t>(sample.pixels.size(), 5 * i));
      EXPECT_EQ(network->Run(sample.pixels), expected);
    }
  };
  const std::future<void> threads[] = {std::async(std::launch::async, run_repeatedly),
                                       std::async(std::launch::async, run_repeatedly)};
  run_repeatedly();
}

TEST(Network, RejectsTheRangesOfAnotherGraph) {
  const Sample sample = MakeSample(0);
  auto ranges = ValueOrThrow(Network::Create(sample.graph))->MeasureRanges(sample.pixels);
  EXPECT_EQ(GetErrorReason(Network::Create(MakeSample(1).graph, ranges).status()),
            v1::MODEL_INVALID);
  ranges.back().pop_back();
  EXPECT_EQ(GetErrorReason(Network::Create(sample.graph, ranges).status()), v1::MODEL_INVALID);
}

}  // namespace
}  // namespace facespace::inference
