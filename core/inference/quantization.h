// Post-training quantisation of a convolution's input and weights. Thread-safe.

#ifndef FACESPACE_CORE_INFERENCE_QUANTIZATION_H_
#define FACESPACE_CORE_INFERENCE_QUANTIZATION_H_

#include <cstdint>
#include <span>
#include <vector>

#include "core/inference/graph.h"

namespace facespace::inference {

// The values that one channel of a tensor takes.
struct ChannelRange {
  float minimum = 0;
  float mean = 0;
  float maximum = 0;
};
using TensorRanges = std::vector<ChannelRange>;

// A value x of channel c is stored as the byte round(x / steps[c]) + zero_points[c].
struct TensorQuantization {
  std::vector<float> steps;
  std::vector<float> zero_points;  // Integers, so that padding is exact.
};

// True for a convolution without groups. The others have few weights, and run in float.
bool IsQuantizable(const GraphLayer& layer);

TensorQuantization ChooseQuantization(const TensorRanges& ranges);

// Returns the integer weights of `layer`, and changes its activation to take the integer sums.
// `ranges` are those of its input.
std::vector<int8_t> QuantizeWeights(const TensorRanges& ranges, GraphLayer& layer);

}  // namespace facespace::inference

#endif  // FACESPACE_CORE_INFERENCE_QUANTIZATION_H_
