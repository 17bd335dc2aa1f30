// Small convolutional networks: unpadded convolutions with a ReLU between them. A layer whose
// kernel covers its input is fully connected, so a network for a patch can also slide over an
// image.

#ifndef FACESPACE_CORE_LOCATE_NETWORK_H_
#define FACESPACE_CORE_LOCATE_NETWORK_H_

#include <cstddef>
#include <new>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/cancellation.h"

namespace facespace {

// Starts each array on a cache line, so that no vector load of Gemm spans two.
template <typename T>
struct CacheLineAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{64};

  T* allocate(size_t count) { return static_cast<T*>(operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* array, size_t /*count*/) { operator delete(array, kAlignment); }
  bool operator==(const CacheLineAllocator&) const = default;
};

using LayerWeights = std::vector<float, CacheLineAllocator<float>>;

// A batch of feature maps in NHWC order.
struct Tensor {
  int count = 0;
  int height = 0;
  int width = 0;
  int channels = 0;
  std::vector<float> values{};
};

struct LayerShape {
  int kernel;
  int stride;
  int channels;  // A multiple of kGemmBlockColumns.
};

struct Layer {
  LayerShape shape;
  // A row of `shape.channels` for each tap (row, column, input channel), then a row of biases.
  LayerWeights weights;

  int taps() const { return static_cast<int>(weights.size()) / shape.channels - 1; }
};

using Network = std::vector<Layer>;

// The network has one input channel. `bytes` holds each layer's weights as little-endian floats.
// Weights beyond its end are zero.
Network ParseNetwork(std::span<const LayerShape> shapes, std::string_view bytes);
std::string SerializeNetwork(const Network& network);

// Offsets into `input.values`: the start of each output pixel's window, and each tap within a
// window.
struct ConvolutionWindows {
  ConvolutionWindows(const LayerShape& shape, const Tensor& input);

  int height;
  int width;
  std::vector<int> starts;
  std::vector<int> taps;
};

// Reuses the allocation of `output`.
void RunLayer(const Layer& layer, bool rectify, const Tensor& input, Tensor& output);

// Polls `cancellation` after each layer, and fails only with its error.
absl::StatusOr<Tensor> RunNetwork(const Network& network, const Tensor& input,
                                  const CancellationToken& cancellation = {});

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_NETWORK_H_
