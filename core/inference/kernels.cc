#include "core/inference/kernels.h"

#include <algorithm>
#include <numeric>

// The kernels need a fixed lane count, so CPUs with Arm's scalable vectors use NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/inference/kernels.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace facespace::inference::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kChannelBlockSize>;
using Vector = hn::Vec<Tag>;
constexpr int kLanes = hn::MaxLanes(Tag());

HWY_INLINE Vector Load(const float* values) { return hn::LoadU(Tag(), values); }
HWY_INLINE void Store(Vector value, float* output) { hn::StoreU(value, Tag(), output); }
HWY_INLINE void Store(Vector value, uint8_t* output) {
  const hn::Rebind<uint8_t, Tag> bytes;
  hn::StoreU(hn::DemoteTo(bytes, hn::NearestInt(value)), bytes, output);
}

// The parameters of one vector of channels, in registers.
template <int kWeightCount>
struct Parameters {
  HWY_INLINE Parameters(const ChannelBlock<kWeightCount>& block, size_t lane)
      : bias(Load(&block.bias[lane])),
        slope_change(Load(&block.slope_change[lane])),
        offset(Load(&block.offset[lane])) {
#pragma GCC unroll 9
    for (int i = 0; i < kWeightCount; ++i) weights[i] = Load(&block.weights[i][lane]);
  }

  HWY_INLINE Vector Rectify(Vector sum) const {
    return hn::MulAdd(hn::Min(sum, hn::Zero(Tag())), slope_change, sum);
  }
  HWY_INLINE Vector Activate(Vector value) const {
    return Rectify(hn::MulAdd(value, weights[0], bias));
  }

  Vector weights[kWeightCount];
  Vector bias;
  Vector slope_change;
  Vector offset;
};

// Processes `count` values, in steps of `period`, from `lane` of `block`.
template <typename Output>
HWY_INLINE void ActivateLanes(const ChannelBlock<1>& block, int lane, const float* input,
                              size_t count, size_t period, Output* output) {
  const Parameters parameters(block, lane);
#pragma GCC unroll 2
  for (size_t i = lane; i < count; i += period) {
    Store(hn::Add(parameters.Activate(Load(input + i)), parameters.offset), output + i);
  }
}

template <typename Output>
HWY_INLINE void ActivateValues(const ActivationBlocks& blocks, std::span<const float> input,
                               Output* output) {
  const size_t period = blocks.size() * kChannelBlockSize;
  const size_t whole_count = input.size() / kChannelBlockSize * kChannelBlockSize;
  for (size_t first = 0; first < std::min(period, whole_count); first += kChannelBlockSize) {
    for (int lane = 0; lane < kChannelBlockSize; lane += kLanes) {
      ActivateLanes(blocks[first / kChannelBlockSize], lane, input.data() + first,
                    whole_count - first, period, output + first);
    }
  }
  if (whole_count == input.size()) return;
  std::array<float, kChannelBlockSize> last_input{};
  std::array<Output, kChannelBlockSize> last_output;
  std::ranges::copy(input.subspan(whole_count), last_input.begin());
  for (int lane = 0; lane < kChannelBlockSize; lane += kLanes) {
    ActivateLanes(blocks[whole_count % period / kChannelBlockSize], lane, last_input.data(),
                  kChannelBlockSize, kChannelBlockSize, last_output.data());
  }
  std::copy_n(last_output.begin(), input.size() - whole_count, output + whole_count);
}

// One vector of channels in three consecutive rows. `top` and `middle` are activated and
// contiguous.
struct RowWindow {
  float* top;  // Is replaced by the activated `bottom`.
  const float* middle;
  const float* bottom;
  size_t channel_count;
  int width;
};

// Slides along the row with partial sums, so that each input value is loaded once.
template <int kStride, typename Output>
HWY_INLINE void ConvolveRow(const Parameters<1>& activation, const Parameters<9>& kernel,
                            const RowWindow rows, Output* output) {
  Vector column[3];
  const auto load_column = [&](size_t x) HWY_ATTR {
    column[0] = Load(rows.top + x * kLanes);
    column[1] = Load(rows.middle + x * kLanes);
    column[2] = activation.Activate(Load(rows.bottom + x * rows.channel_count));
    Store(column[2], rows.top + x * kLanes);
  };
  const auto accumulate = [&](int x, Vector sum) HWY_ATTR {
#pragma GCC unroll 3
    for (int y = 0; y < 3; ++y) sum = hn::MulAdd(column[y], kernel.weights[3 * y + x], sum);
    return sum;
  };
  const auto emit = [&](Vector sum) HWY_ATTR {
    Store(hn::Add(kernel.Rectify(sum), kernel.offset), output);
    output += rows.channel_count;
  };
  load_column(0);
  Vector two_column_sum = accumulate(1, kernel.bias);
  Vector one_column_sum = accumulate(0, kernel.bias);
  for (int x = 1; x < rows.width; x += kStride) {
    load_column(x);
    emit(accumulate(2, two_column_sum));
    if constexpr (kStride == 1) two_column_sum = accumulate(1, one_column_sum);
    one_column_sum = accumulate(0, kernel.bias);
    if constexpr (kStride == 2) {
      if (x + 1 == rows.width) return;
      load_column(x + 1);
      two_column_sum = accumulate(1, one_column_sum);
    }
  }
  emit(two_column_sum);
}

// Finishes the band for one vector of channels at a time, whose history then stays in the L1 cache.
template <int kStride, typename Output>
HWY_INLINE void ConvolveBand(const ActivationBlocks& activations, const DepthwiseBlocks& kernels,
                             const DepthwiseBand band, Output* output) {
  const auto [height, width, channel_count] = band.shape;
  const size_t history_row_size = width * kLanes;
  const int end_row = band.first_row + band.row_count;
  for (int channel = 0; channel < channel_count; channel += kLanes) {
    const size_t lane = channel % kChannelBlockSize;
    Parameters activation(activations[channel / kChannelBlockSize], lane);
    const Parameters kernel(kernels[channel / kChannelBlockSize], lane);
    float* const history = band.history + 2 * width * channel;
    if (band.first_row == 0) std::fill_n(history + history_row_size, history_row_size, 0);
    // The row below the tensor is padding, which a zero activation makes of any row.
    for (int y = band.first_row; y < end_row + (end_row == height ? 1 : 0); ++y) {
      if (y == height) activation.weights[0] = activation.bias = hn::Zero(Tag());
      const int band_row = std::min(y, height - 1) - band.first_row;
      const RowWindow rows{history + y % 2 * history_row_size,
                           history + (y + 1) % 2 * history_row_size,
                           band.values + band_row * width * channel_count + channel,
                           static_cast<size_t>(channel_count), width};
      if (y > 0 && (y - 1) % kStride == 0) {
        ConvolveRow<kStride>(activation, kernel, rows,
                             output + (y - 1) / kStride * band.output_row_size + channel);
        continue;
      }
      for (int x = 0; x < width; ++x) {
        Store(activation.Activate(Load(rows.bottom + x * rows.channel_count)),
              rows.top + x * kLanes);
      }
    }
  }
}

void ActivateToFloats(const ActivationBlocks& blocks, std::span<const float> input, float* output) {
  ActivateValues(blocks, input, output);
}

void ActivateToBytes(const ActivationBlocks& blocks, std::span<const float> input,
                     uint8_t* output) {
  ActivateValues(blocks, input, output);
}

void ConvolveToFloats(const ActivationBlocks& activation, const DepthwiseBlocks& blocks,
                      const DepthwiseBand& band, float* output) {
  band.stride == 1 ? ConvolveBand<1>(activation, blocks, band, output)
                   : ConvolveBand<2>(activation, blocks, band, output);
}

void ConvolveToBytes(const ActivationBlocks& activation, const DepthwiseBlocks& blocks,
                     const DepthwiseBand& band, uint8_t* output) {
  band.stride == 1 ? ConvolveBand<1>(activation, blocks, band, output)
                   : ConvolveBand<2>(activation, blocks, band, output);
}

}  // namespace facespace::inference::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace facespace::inference {
namespace {

template <int kWeightCount>
std::vector<ChannelBlock<kWeightCount>> PackBlocks(std::span<const float> weights,
                                                   const Activation& activation,
                                                   std::span<const float> offsets) {
  const size_t period = std::lcm(offsets.size(), kChannelBlockSize);
  std::vector<ChannelBlock<kWeightCount>> blocks(period / kChannelBlockSize);
  for (size_t i = 0; i < period; ++i) {
    ChannelBlock<kWeightCount>& block = blocks[i / kChannelBlockSize];
    const size_t lane = i % kChannelBlockSize;
    const size_t channel = i % offsets.size();
    for (int k = 0; k < kWeightCount; ++k) {
      block.weights[k][lane] = weights[channel * kWeightCount + k] * activation.scales[channel];
    }
    block.bias[lane] = activation.biases[channel];
    block.slope_change[lane] = activation.slopes[channel] - 1;
    block.offset[lane] = offsets[channel];
  }
  return blocks;
}

}  // namespace

HWY_EXPORT(ActivateToFloats);
HWY_EXPORT(ActivateToBytes);
HWY_EXPORT(ConvolveToFloats);
HWY_EXPORT(ConvolveToBytes);

ActivationBlocks PackActivation(const Activation& activation, std::span<const float> offsets) {
  return PackBlocks<1>(std::vector<float>(offsets.size(), 1), activation, offsets);
}

DepthwiseBlocks PackDepthwise(std::span<const float> weights, const Activation& activation,
                              std::span<const float> offsets) {
  return PackBlocks<9>(weights, activation, offsets);
}

void Activate(const ActivationBlocks& blocks, std::span<const float> input, float* output) {
  HWY_DYNAMIC_DISPATCH(ActivateToFloats)(blocks, input, output);
}

void Activate(const ActivationBlocks& blocks, std::span<const float> input, uint8_t* output) {
  HWY_DYNAMIC_DISPATCH(ActivateToBytes)(blocks, input, output);
}

void ConvolveDepthwise(const ActivationBlocks& activation, const DepthwiseBlocks& blocks,
                       const DepthwiseBand& band, float* output) {
  HWY_DYNAMIC_DISPATCH(ConvolveToFloats)(activation, blocks, band, output);
}

void ConvolveDepthwise(const ActivationBlocks& activation, const DepthwiseBlocks& blocks,
                       const DepthwiseBand& band, uint8_t* output) {
  HWY_DYNAMIC_DISPATCH(ConvolveToBytes)(activation, blocks, band, output);
}

}  // namespace facespace::inference
#endif
