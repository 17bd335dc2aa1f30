#include "core/locate/network.h"

#include <hwy/targets.h>

#include <numeric>

#include "core/locate/stage.h"
#include "core/train/detector/adam_optimizer.h"
#include "gtest/gtest.h"

namespace facespace {
namespace {

Tensor MakeRandomTensor(int count, int height, int width, int channels, Rng& rng) {
  Tensor tensor{count, height, width, channels};
  tensor.values.resize(count * height * width * channels);
  for (float& value : tensor.values) value = rng.NextGaussian();
  return tensor;
}

float ComputeReferenceConvolution(const Layer& layer, const Tensor& input, int image, int y, int x,
                                  int c) {
  const auto [kernel, stride, channels] = layer.shape;
  float sum = layer.weights[layer.taps() * channels + c];
  for (int tap = 0; tap < layer.taps(); ++tap) {
    const int row = image * input.height + y * stride + tap / input.channels / kernel;
    const int column = x * stride + tap / input.channels % kernel;
    sum += layer.weights[tap * channels + c] *
           input.values[(row * input.width + column) * input.channels + tap % input.channels];
  }
  return sum;
}

TEST(Network, MatchesReferenceConvolutionOnEveryTarget) {
  Rng rng{1};
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    for (int trial = 0; trial < 6; ++trial) {
      const LayerShape shape{1 + trial % 4, 1 + trial % 2, 16 * (1 + trial % 3)};
      const Tensor input = MakeRandomTensor(1 + trial % 3, 5 + trial, 9 - trial, 1 + trial, rng);
      const int rows = shape.kernel * shape.kernel * input.channels + 1;
      const Layer layer{
          shape, {std::from_range, MakeRandomTensor(1, 1, rows, shape.channels, rng).values}};
      const bool rectify = trial < 3;
      Tensor out;
      RunLayer(layer, rectify, input, out);
      for (size_t i = 0; i < out.values.size(); ++i) {
        const int pixel = i / out.channels;
        const float expected = ComputeReferenceConvolution(
            layer, input, pixel / out.width / out.height, pixel / out.width % out.height,
            pixel % out.width, i % out.channels);
        ASSERT_NEAR(out.values[i], rectify ? std::max(expected, 0.0F) : expected, 1e-4)
            << hwy::TargetName(target);
      }
    }
  }
  hwy::SetSupportedTargetsForTest(0);
}

TEST(Network, HasOneOutputPerPatchAndRoundTripsItsWeights) {
  Rng rng{2};
  for (const StageShape& shape : {kProposalShape, kRefinementShape, kLandmarkShape}) {
    const Network network = InitializeNetwork(shape.layers, rng);
    const Tensor patch = MakeRandomTensor(1, shape.patch_px, shape.patch_px, 1, rng);
    const Tensor output = RunNetwork(network, patch).value();
    EXPECT_EQ(output.values.size(), kStageOutputs);
    EXPECT_EQ(RunNetwork(ParseNetwork(shape.layers, SerializeNetwork(network)), patch)->values,
              output.values);
  }
}

TEST(AdamOptimizer, GradientsMatchFiniteDifferences) {
  Rng rng{3};
  const Network network = InitializeNetwork(kProposalLayers, rng);
  const Tensor input = MakeRandomTensor(3, 24, 28, 1, rng);
  AdamOptimizer optimizer(network);
  const Tensor output_gradient =
      MakeRandomTensor(1, 1, 1, optimizer.Forward(input).values.size(), rng);
  const std::vector<std::vector<float>> gradients = optimizer.Backward(output_gradient.values);
  for (size_t layer = 0; layer < network.size(); ++layer) {
    // The directional derivative along the gradient equals the gradient's norm.
    const std::vector<float>& gradient = gradients[layer];
    const double length =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    const auto loss = [&](float step) {
      Network perturbed = network;
      for (size_t i = 0; i < gradient.size(); ++i) {
        perturbed[layer].weights[i] += step * gradient[i] / length;
      }
      const Tensor output = RunNetwork(perturbed, input).value();
      return std::inner_product(output_gradient.values.begin(), output_gradient.values.end(),
                                output.values.begin(), 0.0);
    };
    EXPECT_NEAR((loss(1e-3F) - loss(-1e-3F)) / 2e-3 / length, 1, 0.01) << layer;
  }
}

}  // namespace
}  // namespace facespace
