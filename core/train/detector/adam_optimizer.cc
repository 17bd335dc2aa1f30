#include "core/train/detector/adam_optimizer.h"

#include <algorithm>
#include <cmath>

#include "core/locate/gemm.h"

namespace facespace {
namespace {

constexpr float kBeta1 = 0.9F;
constexpr float kBeta2 = 0.995F;
constexpr float kWeightDecay = 0.04F;

std::vector<int> MakeMultiples(size_t count, int step) {
  std::vector<int> multiples(count);
  for (size_t i = 0; i < count; ++i) multiples[i] = i * step;
  return multiples;
}

// Makes each of the first layer's filters sum to zero, so that its output is invariant to
// brightness.
void CentreFilters(Layer& layer) {
  const int channels = layer.shape.channels;
  for (int c = 0; c < channels; ++c) {
    float sum = 0;
    for (int tap = 0; tap < layer.taps(); ++tap) sum += layer.weights[tap * channels + c];
    for (int tap = 0; tap < layer.taps(); ++tap) {
      layer.weights[tap * channels + c] -= sum / layer.taps();
    }
  }
}

void ComputeWeightGradient(const ConvolutionWindows& windows, const Tensor& input,
                           const std::vector<float>& output_gradient, int channels,
                           std::vector<float>& gradient) {
  constexpr size_t kPixelsInCache = 128;
  std::ranges::fill(gradient, 0);
  const std::vector<int> rows = MakeMultiples(windows.taps.size(), channels);
  const std::span starts(windows.starts);
  for (size_t first = 0; first < starts.size(); first += kPixelsInCache) {
    GemmAccumulate({input.values.data(), windows.taps,
                    starts.subspan(first, std::min(kPixelsInCache, starts.size() - first)),
                    &output_gradient[first * channels], channels},
                   rows.data(), gradient.data());
  }
  float* bias = &gradient[windows.taps.size() * channels];
  for (size_t i = 0; i < output_gradient.size(); i += channels) {
    for (int c = 0; c < channels; ++c) bias[c] += output_gradient[i + c];
  }
}

// Back-propagates through the layer and the preceding ReLU, one kernel row at a time.
void ComputeInputGradient(const Layer& layer, const ConvolutionWindows& windows,
                          const Tensor& input, const std::vector<float>& output_gradient,
                          std::vector<float>& input_gradient) {
  const int channels = layer.shape.channels;
  const int run = layer.shape.kernel * input.channels;
  const std::vector<int> rows = MakeMultiples(windows.starts.size(), channels);
  const std::vector<int> columns = MakeMultiples(channels, 1);
  input_gradient.assign(input.values.size(), 0);
  std::vector<float> transposed(run * channels);
  for (int first = 0; first < layer.taps(); first += run) {
    for (int c = 0; c < channels; ++c) {
      for (int i = 0; i < run; ++i)
        transposed[c * run + i] = layer.weights[(first + i) * channels + c];
    }
    GemmAccumulate({output_gradient.data(), rows, columns, transposed.data(), run},
                   windows.starts.data(), &input_gradient[windows.taps[first]]);
  }
  for (size_t i = 0; i < input_gradient.size(); ++i) {
    const float gradient = input_gradient[i];
    input_gradient[i] = input.values[i] > 0 ? gradient : 0;
  }
}

}  // namespace

Network InitializeNetwork(std::span<const LayerShape> shapes, Rng& rng) {
  Network network = ParseNetwork(shapes, "");
  for (Layer& layer : network) {
    const float deviation = std::sqrt(2.0F / layer.taps()) * (&layer == &network.back() ? 0.1F : 1);
    std::generate_n(layer.weights.begin(), layer.taps() * layer.shape.channels,
                    [&] { return deviation * rng.NextGaussian(); });
  }
  CentreFilters(network.front());
  return network;
}

AdamOptimizer::AdamOptimizer(Network network)
    : network_(std::move(network)),
      activations_(network_.size() + 1),
      activation_gradients_(network_.size() + 1) {
  for (const Layer& layer : network_) gradients_.emplace_back(layer.weights.size());
  first_moments_ = second_moments_ = gradients_;
}

const Tensor& AdamOptimizer::Forward(Tensor input) {
  activations_.front() = std::move(input);
  for (size_t i = 0; i < network_.size(); ++i) {
    RunLayer(network_[i], i + 1 < network_.size(), activations_[i], activations_[i + 1]);
  }
  return activations_.back();
}

const std::vector<std::vector<float>>& AdamOptimizer::Backward(
    const std::vector<float>& output_gradient) {
  activation_gradients_.back() = output_gradient;
  for (size_t i = network_.size(); i-- > 0;) {
    const Layer& layer = network_[i];
    const ConvolutionWindows windows(layer.shape, activations_[i]);
    const std::vector<float>& gradient = activation_gradients_[i + 1];
    ComputeWeightGradient(windows, activations_[i], gradient, layer.shape.channels, gradients_[i]);
    if (i > 0)
      ComputeInputGradient(layer, windows, activations_[i], gradient, activation_gradients_[i]);
  }
  return gradients_;
}

void AdamOptimizer::Step(float learning_rate) {
  ++steps_;
  const float step =
      learning_rate * std::sqrt(1 - std::pow(kBeta2, steps_)) / (1 - std::pow(kBeta1, steps_));
  const float decay_factor = 1 - learning_rate * kWeightDecay;
  // Keeps the moments of an inactive unit from becoming denormal, which is slow.
  constexpr float kGradientOffset = 1e-15F;
  for (size_t layer = 0; layer < network_.size(); ++layer) {
    LayerWeights& weights = network_[layer].weights;
    for (size_t i = 0; i < weights.size(); ++i) {
      const float gradient = gradients_[layer][i] + kGradientOffset;
      float& mean = first_moments_[layer][i];
      float& square = second_moments_[layer][i];
      mean += (1 - kBeta1) * (gradient - mean);
      square += (1 - kBeta2) * (gradient * gradient - square);
      weights[i] = decay_factor * weights[i] - step * mean / (std::sqrt(square) + 1e-6F);
    }
  }
  CentreFilters(network_.front());
}

}  // namespace facespace
