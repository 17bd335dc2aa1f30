#include "core/inference/plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include "proto/errors.h"

namespace facespace::inference {
namespace {

// A band of floats and the layer's weights then fit a level 2 cache.
constexpr size_t kMaxBandBytes = size_t{128} << 10;

std::vector<int> CountReaders(const Graph& graph) {
  std::vector<int> counts(graph.layers.size());
  for (const GraphLayer& layer : graph.layers) {
    for (const int input : {layer.input, layer.second_input}) {
      if (input >= 0) ++counts[input];
    }
  }
  return counts;
}

// Gives each convolution an input that nothing else reads, by copying a shared one.
void SeparateConvolutionInputs(Graph& graph) {
  const std::vector<int> reader_counts = CountReaders(graph);
  std::vector<GraphLayer> layers;
  std::vector<int> new_indices;
  for (GraphLayer& layer : graph.layers) {
    const bool needs_copy =
        layer.operation == Operation::kConvolution && reader_counts[layer.input] > 1;
    for (int* input : {&layer.input, &layer.second_input}) {
      if (*input >= 0) *input = new_indices[*input];
    }
    if (needs_copy) {
      const Shape shape = layers[layer.input].shape;
      layers.push_back(
          {.input = layer.input, .shape = shape, .activation = Activation(shape.channels)});
      layer.input = std::ssize(layers) - 1;
    }
    new_indices.push_back(std::ssize(layers));
    layers.push_back(std::move(layer));
  }
  graph.layers = std::move(layers);
}

bool FitsDepthwiseKernel(const Graph& graph, const GraphLayer& layer) {
  const int stride = layer.window.strides[0];
  return layer.operation == Operation::kConvolution && layer.group_count == layer.shape.channels &&
         layer.group_count == graph.layers[layer.input].shape.channels &&
         layer.group_count % kChannelBlockSize == 0 && stride <= 2 &&
         layer.window == Window{{3, 3}, {stride, stride}, {1, 1}, {1, 1}};
}

// Returns the greatest divisor of the layer's height whose band is small enough, so that one
// primitive serves all bands.
int ChooseBandHeight(const GraphLayer& layer) {
  const Shape& shape = layer.shape;
  if (layer.operation != Operation::kConvolution) return shape.height;
  // Each band reads all weights again.
  const size_t max_bytes = std::max(kMaxBandBytes, 2 * layer.weights.size());
  const size_t row_bytes = sizeof(float) * shape.width * shape.channels;
  int height = std::clamp<int64_t>(max_bytes / row_bytes, 1, shape.height);
  while (shape.height % height != 0) --height;
  return height;
}

class Planner {
 public:
  explicit Planner(Graph graph) : graph_(std::move(graph)) {}

  absl::StatusOr<Plan> Run(std::span<const TensorRanges> ranges) && {
    SeparateConvolutionInputs(graph_);
    FS_RETURN_IF_ERROR(AssignRanges(ranges));
    plan_.input_shape = graph_.input_shape();
    for (int index = 0; index < std::ssize(graph_.layers); ++index) {
      if (const GraphLayer& layer = graph_.layers[index];
          layer.operation == Operation::kConvolution) {
        convolution_readers_[layer.input] = index;
      }
    }
    for (int index = 0; index < std::ssize(graph_.layers); ++index) {
      if (!step_indices_.contains(index)) AddStep(index);
    }
    AssignBuffers();
    return std::move(plan_);
  }

 private:
  absl::Status AssignRanges(std::span<const TensorRanges> ranges) {
    if (ranges.empty()) return absl::OkStatus();
    bool fits = std::ranges::count_if(graph_.layers, IsQuantizable) == std::ssize(ranges);
    for (const GraphLayer& layer : graph_.layers) {
      if (!fits || !IsQuantizable(layer)) continue;
      const TensorRanges& input_ranges = ranges[ranges_.size()];
      fits = std::ssize(input_ranges) == graph_.layers[layer.input].shape.channels;
      ranges_[layer.input] = &input_ranges;
    }
    return fits ? absl::OkStatus()
                : Error(v1::MODEL_INVALID, "the network's `ranges` do not fit its layers");
  }

  const GraphLayer* FindConvolutionReader(int index) const {
    const auto reader = convolution_readers_.find(index);
    return reader == convolution_readers_.end() ? nullptr : &graph_.layers[reader->second];
  }

  // Describes the output of layer `index`. For bytes, divides its activation by the quantisation
  // steps, which commutes with the rectifier. `offsets` receives the zero points.
  TensorLayout PrepareOutput(int index, std::vector<float>& offsets) {
    GraphLayer& layer = graph_.layers[index];
    const GraphLayer* reader = FindConvolutionReader(index);
    const Window window = reader != nullptr ? reader->window : Window{};
    const auto [top, left] = window.leading_padding;
    TensorLayout tensor{layer.shape,
                        top,
                        left,
                        top + layer.shape.height + window.trailing_padding[0],
                        left + layer.shape.width + window.trailing_padding[1],
                        ranges_.contains(index)};
    offsets.assign(layer.shape.channels, 0);
    if (tensor.is_quantized) {
      const TensorQuantization quantization = ChooseQuantization(*ranges_[index]);
      offsets = quantization.zero_points;
      for (int channel = 0; channel < layer.shape.channels; ++channel) {
        layer.activation.scales[channel] /= quantization.steps[channel];
        layer.activation.biases[channel] /= quantization.steps[channel];
      }
    }
    if (window != Window{window.size, window.strides}) {
      tensor.padding_row.resize(tensor.GetRowBytes());
      for (size_t i = 0; i < tensor.padding_row.size(); ++i) {
        tensor.padding_row[i] = static_cast<uint8_t>(offsets[i % offsets.size()]);
      }
    }
    return tensor;
  }

  void AddStep(int index) {
    GraphLayer& layer = graph_.layers[index];
    PlanStep step{.shape = layer.shape, .band_height = ChooseBandHeight(layer)};
    if (layer.input >= 0) step.input = step_indices_.at(layer.input);
    if (layer.second_input >= 0) step.second_input = step_indices_.at(layer.second_input);
    if (IsQuantizable(layer)) plan_.measured_steps.push_back(step.input);
    if (layer.operation != Operation::kIdentity) {
      std::vector<int8_t> codes;
      if (ranges_.contains(layer.input)) codes = QuantizeWeights(*ranges_[layer.input], layer);
      step.primitive.emplace(graph_, layer, step.band_height, codes);
      step.input_stride = layer.window.strides[0];
      layer.weights = std::vector<float>();
    }
    std::vector<float> offsets(layer.shape.channels);
    const GraphLayer* reader = FindConvolutionReader(index);
    if (reader != nullptr && FitsDepthwiseKernel(graph_, *reader)) {
      step.activation = PackActivation(layer.activation, offsets);
      index = convolution_readers_[index];
      step.output = PrepareOutput(index, offsets);
      step.depthwise = PackDepthwise(reader->weights, reader->activation, offsets);
      step.depthwise_stride = reader->window.strides[0];
    } else {
      step.output = PrepareOutput(index, offsets);
      step.activation = PackActivation(layer.activation, offsets);
    }
    step_indices_[index] = std::ssize(plan_.steps);
    plan_.steps.push_back(std::move(step));
  }

  // Reuses a buffer once the last reader of its tensor has run.
  void AssignBuffers() {
    std::vector<PlanStep>& steps = plan_.steps;
    std::map<int, int> last_readers;
    for (int i = 0; i < std::ssize(steps); ++i) {
      last_readers[steps[i].input] = last_readers[steps[i].second_input] = i;
    }
    plan_.output_step = step_indices_.at(std::ssize(graph_.layers) - 1);
    last_readers[plan_.output_step] = std::ssize(steps);
    std::vector<int> busy_until;
    for (int i = 0; i < std::ssize(steps); ++i) {
      TensorLayout& output = steps[i].output;
      output.buffer =
          std::ranges::find_if(busy_until, [&](int step) { return step < i; }) - busy_until.begin();
      busy_until.resize(std::max<size_t>(busy_until.size(), output.buffer + 1));
      busy_until[output.buffer] = last_readers[i];
      plan_.buffer_sizes.resize(busy_until.size());
      size_t& size = plan_.buffer_sizes[output.buffer];
      size = std::max(size, output.padded_height * output.GetRowBytes());
    }
  }

  Graph graph_;
  Plan plan_;
  // Each is keyed by the index of the layer that computes the tensor.
  std::map<int, const TensorRanges*> ranges_;
  std::map<int, int> convolution_readers_;
  std::map<int, int> step_indices_;
};

}  // namespace

absl::StatusOr<Plan> MakePlan(Graph graph, std::span<const TensorRanges> ranges) {
  try {
    return Planner(std::move(graph)).Run(ranges);
  } catch (const dnnl::error& error) {
    return Error(v1::MODEL_INVALID, "oneDNN cannot run the network: ", error.what());
  }
}

}  // namespace facespace::inference
