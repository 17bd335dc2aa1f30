#include "core/inference/graph_builder.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "proto/errors.h"

namespace facespace::inference {
namespace {

// A ResNet-200 at 112x112 has 400 layers, 24 billion multiplications and 40 million values.
constexpr size_t kMaxLayerCount = 2000;
constexpr int64_t kMaxMultiplicationCount = 60'000'000'000;
constexpr int64_t kMaxValueCount = 200'000'000;
constexpr int64_t kMaxTensorSize = 16'000'000;

absl::Status CheckPerChannel(std::span<const float> values, size_t channel_count) {
  if (values.size() == 1 || values.size() == channel_count) return absl::OkStatus();
  return Error(v1::MODEL_INVALID, "it has ", values.size(), " parameters for ", channel_count,
               " channels");
}

// Returns the output's length along `axis`, or 0 if the window is invalid for `input_length`.
int ComputeOutputLength(const Window& window, int axis, int input_length) {
  const int size = window.size[axis];
  const auto [min_padding, max_padding] =
      std::minmax(window.leading_padding[axis], window.trailing_padding[axis]);
  const int padded_length = input_length + min_padding + max_padding;
  if (min_padding < 0 || max_padding >= size || size > padded_length || window.strides[axis] < 1) {
    return 0;
  }
  return (padded_length - size) / window.strides[axis] + 1;
}

bool AreFinite(std::span<const float> values) {
  bool are_finite = true;
  for (const float value : values) are_finite &= std::abs(value) < 1e20F;
  return are_finite;
}

}  // namespace

GraphBuilder::GraphBuilder(const Shape& input_shape) {
  graph_.layers.push_back({.shape = input_shape, .activation = Activation(input_shape.channels)});
}

absl::StatusOr<int> GraphBuilder::AddLayer(GraphLayer layer, int channel_count) {
  const Shape input = GetShape(layer.input);
  layer.shape = {ComputeOutputLength(layer.window, 0, input.height),
                 ComputeOutputLength(layer.window, 1, input.width), channel_count};
  if (layer.shape.GetSize() <= 0) {
    return Error(v1::MODEL_INVALID, "its kernel, strides or padding do not fit its input of ",
                 input.width, "x", input.height);
  }
  if (layer.second_input >= 0 && GetShape(layer.second_input) != input &&
      GetShape(layer.second_input) != Shape{1, 1, input.channels}) {
    return Error(v1::MODEL_INVALID, "its inputs differ in shape");
  }
  int64_t multiplications_per_value = layer.window.GetArea();
  if (layer.operation == Operation::kConvolution) {
    if (layer.group_count < 1 || input.channels % layer.group_count != 0 ||
        channel_count % layer.group_count != 0 || layer.weights.size() % channel_count != 0 ||
        std::ssize(layer.weights) / channel_count !=
            multiplications_per_value * (input.channels / layer.group_count)) {
      return Error(v1::MODEL_INVALID, "its weights do not fit its input of ", input.channels,
                   " channels");
    }
    multiplications_per_value = std::ssize(layer.weights) / channel_count;
  }
  value_count_ += layer.shape.GetSize();
  multiplication_count_ +=
      std::min(layer.shape.GetSize(), kMaxTensorSize) * multiplications_per_value;
  if (graph_.layers.size() >= kMaxLayerCount || layer.shape.GetSize() > kMaxTensorSize ||
      value_count_ > kMaxValueCount || multiplication_count_ > kMaxMultiplicationCount) {
    return Error(v1::MODEL_INVALID, "the network exceeds a limit: ", kMaxLayerCount, " layers, ",
                 kMaxMultiplicationCount, " multiplications, ", kMaxValueCount,
                 " computed values, or ", kMaxTensorSize, " in one tensor");
  }
  layer.activation = Activation(channel_count);
  graph_.layers.push_back(std::move(layer));
  return static_cast<int>(graph_.layers.size()) - 1;
}

// Returns a layer whose output equals `input`, and whose activation is affine and may be changed.
absl::StatusOr<int> GraphBuilder::GetAffineLayer(Operand input) {
  const GraphLayer& producer = graph_.layers[input.layer];
  if (!input.is_shared &&
      std::ranges::all_of(producer.activation.slopes, [](float slope) { return slope == 1; })) {
    return input.layer;
  }
  return AddLayer({.input = input.layer}, producer.shape.channels);
}

absl::StatusOr<int> GraphBuilder::AddAffine(Operand input, std::span<const float> scales,
                                            std::span<const float> biases) {
  FS_ASSIGN_OR_RETURN(const int layer, GetAffineLayer(input));
  Activation& activation = graph_.layers[layer].activation;
  FS_RETURN_IF_ERROR(CheckPerChannel(scales, activation.scales.size()));
  FS_RETURN_IF_ERROR(CheckPerChannel(biases, activation.scales.size()));
  for (size_t i = 0; i < activation.scales.size(); ++i) {
    const float scale = scales[i % scales.size()];
    activation.scales[i] *= scale;
    activation.biases[i] = activation.biases[i] * scale + biases[i % biases.size()];
  }
  return layer;
}

absl::StatusOr<int> GraphBuilder::AddRectifier(Operand input, std::span<const float> slopes) {
  FS_ASSIGN_OR_RETURN(const int layer, GetAffineLayer(input));
  std::vector<float>& layer_slopes = graph_.layers[layer].activation.slopes;
  FS_RETURN_IF_ERROR(CheckPerChannel(slopes, layer_slopes.size()));
  for (size_t i = 0; i < layer_slopes.size(); ++i) layer_slopes[i] = slopes[i % slopes.size()];
  return layer;
}

absl::StatusOr<Graph> GraphBuilder::Finish(int output_layer) && {
  graph_.layers.resize(output_layer + 1);
  const Shape output = GetShape(output_layer);
  if (output.GetSize() != output.channels) {
    return Error(v1::MODEL_INVALID, "the network's output is a ", output.width, "x", output.height,
                 " map, and must be a vector");
  }
  for (const GraphLayer& layer : graph_.layers) {
    const Activation& activation = layer.activation;
    if (!AreFinite(layer.weights) || !AreFinite(activation.scales) ||
        !AreFinite(activation.biases) || !AreFinite(activation.slopes)) {
      return Error(v1::MODEL_INVALID, "the network has a weight that is not finite");
    }
  }
  return std::move(graph_);
}

}  // namespace facespace::inference
