// A convolutional network, independent of its file format and of the runtime.

#ifndef FACESPACE_CORE_INFERENCE_GRAPH_H_
#define FACESPACE_CORE_INFERENCE_GRAPH_H_

#include <array>
#include <cstdint>
#include <vector>

namespace facespace::inference {

// Tensors hold one image, with the channel as the innermost dimension.
struct Shape {
  int height = 1;
  int width = 1;
  int channels = 1;

  int64_t GetSize() const { return int64_t{height} * width * channels; }
  bool operator==(const Shape&) const = default;
};

// Each array is vertical, then horizontal.
struct Window {
  std::array<int, 2> size{1, 1};
  std::array<int, 2> strides{1, 1};
  std::array<int, 2> leading_padding{};
  std::array<int, 2> trailing_padding{};

  int GetArea() const { return size[0] * size[1]; }
  bool operator==(const Window&) const = default;
};

// For channel c, y = scales[c] * x + biases[c], and then y is multiplied by slopes[c] if negative.
// This covers a bias, batch normalisation, ReLU and PReLU.
struct Activation {
  explicit Activation(int channel_count = 0)
      : scales(channel_count, 1), biases(channel_count, 0), slopes(channel_count, 1) {}

  std::vector<float> scales;
  std::vector<float> biases;
  std::vector<float> slopes;
};

enum class Operation {
  kIdentity,
  kConvolution,  // A dense layer is a convolution whose window covers the input.
  kMaxPool,
  kAveragePool,  // Without padding.
  kAdd,
  kMultiply,
  kSigmoid,
  kClip,
};

// An operation followed by an activation. Inputs are indices of earlier layers.
struct GraphLayer {
  Operation operation = Operation::kIdentity;
  int input = -1;
  int second_input = -1;  // For kAdd and kMultiply. A 1x1 tensor is broadcast.
  Shape shape{};          // Of the output.
  Window window{};
  int group_count = 1;
  std::vector<float> weights{};  // By output channel, input channel of the group, row and column.
  std::array<float, 2> clip_range{};
  Activation activation{};
};

// Layer 0 is a kIdentity that reads the image. The last layer is the output, and is 1x1.
struct Graph {
  const Shape& input_shape() const { return layers.front().shape; }
  int output_size() const { return layers.back().shape.channels; }

  std::vector<GraphLayer> layers;
};

}  // namespace facespace::inference

#endif  // FACESPACE_CORE_INFERENCE_GRAPH_H_
