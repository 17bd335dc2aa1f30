#include "core/inference/quantization.h"

#include <algorithm>
#include <cmath>

namespace facespace::inference {
namespace {

// Without VNNI, x86 adds two byte products in 16 bits with saturation. 2 * 255 * 64 fits, so every
// CPU computes the same sums.
constexpr float kMaxWeightCode = 64;
constexpr float kMinStep = 1e-12F;

}  // namespace

bool IsQuantizable(const GraphLayer& layer) {
  return layer.operation == Operation::kConvolution && layer.group_count == 1;
}

TensorQuantization ChooseQuantization(const TensorRanges& ranges) {
  TensorQuantization quantization;
  for (const ChannelRange& range : ranges) {
    const float minimum = std::min(range.minimum, 0.0F);
    const float step = std::max((std::max(range.maximum, 0.0F) - minimum) / 255, kMinStep);
    quantization.steps.push_back(step);
    quantization.zero_points.push_back(std::round(-minimum / step));
  }
  return quantization;
}

// With w' = w * step = scale * code + error, and the mean byte m of each input channel,
//   sum(w * x) ~ scale * sum(code * byte) + sum(w' * (m - zero_point) - scale * code * m).
// The rounding error then multiplies only the input's deviation from its mean (Nagel et al. 2019).
std::vector<int8_t> QuantizeWeights(const TensorRanges& ranges, GraphLayer& layer) {
  const TensorQuantization input = ChooseQuantization(ranges);
  std::vector<float> steps;
  std::vector<float> means;
  std::vector<float> mean_bytes;
  for (size_t channel = 0; channel < ranges.size(); ++channel) {
    const size_t end = (channel + 1) * layer.window.GetArea();
    steps.resize(end, input.steps[channel]);
    means.resize(end, ranges[channel].mean);
    mean_bytes.resize(end,
                      ranges[channel].mean / input.steps[channel] + input.zero_points[channel]);
  }
  std::vector<int8_t> codes(layer.weights.size());
  for (int output = 0; output < layer.shape.channels; ++output) {
    const float* weights = &layer.weights[output * steps.size()];
    float largest = kMinStep;
    for (size_t i = 0; i < steps.size(); ++i) {
      largest = std::max(largest, std::abs(weights[i] * steps[i]));
    }
    const float scale = largest / kMaxWeightCode;
    double constant = 0;
    for (size_t i = 0; i < steps.size(); ++i) {
      const auto code = static_cast<int8_t>(std::lrint(weights[i] * steps[i] / scale));
      codes[output * steps.size() + i] = code;
      constant += weights[i] * means[i] - scale * code * mean_bytes[i];
    }
    layer.activation.biases[output] += layer.activation.scales[output] * constant;
    layer.activation.scales[output] *= scale;
  }
  return codes;
}

}  // namespace facespace::inference
