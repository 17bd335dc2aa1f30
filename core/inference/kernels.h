// The two steps at which oneDNN is slow: PReLU, and a depthwise convolution between two PReLUs.
// `./run bench inference` measures both against it. Thread-safe.

#ifndef FACESPACE_CORE_INFERENCE_KERNELS_H_
#define FACESPACE_CORE_INFERENCE_KERNELS_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/inference/graph.h"

namespace facespace::inference {

inline constexpr int kChannelBlockSize = 16;

// The parameters of kChannelBlockSize channels. The kernels compute
//   y = sum(weights[k] * x[k]) + bias,   output = y + slope_change * min(y, 0) + offset.
template <int kWeightCount>
struct alignas(64) ChannelBlock {
  using Values = std::array<float, kChannelBlockSize>;
  std::array<Values, kWeightCount> weights;
  Values bias;
  Values slope_change;
  Values offset;
};

using ActivationBlocks = std::vector<ChannelBlock<1>>;
using DepthwiseBlocks = std::vector<ChannelBlock<9>>;

// Packs `activation`, followed by the addition of `offsets`. Channels repeat until they fill whole
// blocks.
ActivationBlocks PackActivation(const Activation& activation, std::span<const float> offsets);

// As above, after a 3x3 depthwise convolution. The channels fill whole blocks.
DepthwiseBlocks PackDepthwise(std::span<const float> weights, const Activation& activation,
                              std::span<const float> offsets);

// Each kernel writes floats, or rounds and saturates to bytes. `input` starts at channel 0.
void Activate(const ActivationBlocks& blocks, std::span<const float> input, float* output);
void Activate(const ActivationBlocks& blocks, std::span<const float> input, uint8_t* output);

// Consecutive rows of a depthwise convolution's input. The bands of a tensor are passed in order.
struct DepthwiseBand {
  const float* values;  // Before `activation`.
  int first_row;
  int row_count;
  Shape shape;             // Of the whole input.
  int stride;              // 1 or 2. The padding is 1.
  float* history;          // Holds two input rows between calls.
  size_t output_row_size;  // In values, with the output's padding.
};

// Applies `activation` to the band, and computes the output rows that it completes. `output` is the
// address of row 0.
void ConvolveDepthwise(const ActivationBlocks& activation, const DepthwiseBlocks& blocks,
                       const DepthwiseBand& band, float* output);
void ConvolveDepthwise(const ActivationBlocks& activation, const DepthwiseBlocks& blocks,
                       const DepthwiseBand& band, uint8_t* output);

}  // namespace facespace::inference

#endif  // FACESPACE_CORE_INFERENCE_KERNELS_H_
