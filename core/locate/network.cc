#include "core/locate/network.h"

#include <bit>
#include <limits>

#include "core/locate/gemm.h"
#include "proto/errors.h"

namespace facespace {

static_assert(std::endian::native == std::endian::little, "weights are stored as in memory");

Network ParseNetwork(std::span<const LayerShape> shapes, std::string_view bytes) {
  Network network;
  int channels = 1;
  for (const LayerShape& shape : shapes) {
    LayerWeights weights((shape.kernel * shape.kernel * channels + 1) * shape.channels);
    bytes.remove_prefix(
        bytes.copy(reinterpret_cast<char*>(weights.data()), weights.size() * sizeof(float)));
    network.push_back({shape, std::move(weights)});
    channels = shape.channels;
  }
  return network;
}

std::string SerializeNetwork(const Network& network) {
  std::string bytes;
  for (const Layer& layer : network) {
    bytes.append(reinterpret_cast<const char*>(layer.weights.data()),
                 layer.weights.size() * sizeof(float));
  }
  return bytes;
}

ConvolutionWindows::ConvolutionWindows(const LayerShape& shape, const Tensor& input)
    : height((input.height - shape.kernel) / shape.stride + 1),
      width((input.width - shape.kernel) / shape.stride + 1),
      starts(input.count * height * width),
      taps(shape.kernel * shape.kernel * input.channels) {
  const int row = input.width * input.channels;
  int* start = starts.data();
  for (int image = 0; image < input.count; ++image) {
    for (int y = 0; y < height; ++y) {
      const int first = (image * input.height + y * shape.stride) * row;
      const int step = shape.stride * input.channels;
      for (int x = 0, end = width; x < end; ++x) *start++ = first + x * step;
    }
  }
  int* tap = taps.data();
  for (int y = 0; y < shape.kernel; ++y) {
    for (int i = 0, end = shape.kernel * input.channels; i < end; ++i) *tap++ = y * row + i;
  }
}

void RunLayer(const Layer& layer, bool rectify, const Tensor& input, Tensor& output) {
  const ConvolutionWindows windows(layer.shape, input);
  const int channels = layer.shape.channels;
  output = {input.count, windows.height, windows.width, channels, std::move(output.values)};
  output.values.resize(windows.starts.size() * channels);
  Gemm({input.values.data(), windows.starts, windows.taps, layer.weights.data(), channels},
       &layer.weights[layer.taps() * channels], rectify ? 0 : std::numeric_limits<float>::lowest(),
       output.values.data());
}

absl::StatusOr<Tensor> RunNetwork(const Network& network, const Tensor& input,
                                  const CancellationToken& cancellation) {
  Tensor outputs[2];
  const Tensor* last = &input;
  for (size_t i = 0; i < network.size(); ++i) {
    RunLayer(network[i], i + 1 < network.size(), *last, outputs[i % 2]);
    last = &outputs[i % 2];
    FS_RETURN_IF_ERROR(cancellation.Check());
  }
  return std::move(outputs[(network.size() - 1) % 2]);
}

}  // namespace facespace
