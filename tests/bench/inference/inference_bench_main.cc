// inference_bench: measures the project's two kernels against oneDNN's, on tensors of SFace.

#include <functional>
#include <utility>
#include <vector>

#include "absl/strings/str_format.h"
#include "core/inference/kernels.h"
#include "core/inference/primitive.h"
#include "tests/bench/search/timing.h"

namespace facespace::inference {
namespace {

using DataType = dnnl::memory::data_type;
using Layout = dnnl::memory::format_tag;

double MeasureMicroseconds(const std::function<void()>& work) {
  Timings timings;
  for (int i = 0; i < 101; ++i) timings.values.push_back(1000 * Milliseconds(work));
  return timings.median();
}

// Each result is PReLU, a 3x3 depthwise convolution, PReLU and rounding to bytes.
void CompareKernels(int side, int channel_count) {
  const int padded_side = side + 2;
  const size_t row_size = padded_side * channel_count;
  std::vector<float> input(padded_side * row_size, 1);
  std::vector<float> activated = input;
  std::vector<float> convolved(side * side * channel_count);
  std::vector<uint8_t> output(convolved.size());
  std::vector<float> zeros(channel_count);
  const GraphLayer depthwise{.operation = Operation::kConvolution,
                             .input = 0,
                             .shape = {side, side, channel_count},
                             .window = {{3, 3}, {1, 1}, {1, 1}, {1, 1}},
                             .group_count = channel_count,
                             .weights = std::vector<float>(9 * channel_count, 0.1F),
                             .activation = Activation(channel_count)};

  const ActivationBlocks activation = PackActivation(depthwise.activation, zeros);
  const DepthwiseBlocks blocks = PackDepthwise(depthwise.weights, depthwise.activation, zeros);
  const double ours = MeasureMicroseconds([&] {
    ConvolveDepthwise(
        activation, blocks,
        {input.data(), 0, side, depthwise.shape, 1, activated.data(), output.size() / side},
        output.data());
  });

  const Primitive convolution({{{.shape = depthwise.shape}}}, depthwise, side, {});
  std::vector<uint8_t> scratch(convolution.GetScratchBytes());
  const Primitive::Arguments arguments =
      convolution.MakeArguments(scratch.data(), convolved.data());
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const dnnl::stream stream(engine);
  const auto wrap = [&](int length, DataType type, void* data) {
    return dnnl::memory({{1, channel_count, length, length}, type, Layout::nhwc}, engine, data);
  };
  const dnnl::memory slopes = wrap(1, DataType::f32, zeros.data());
  const auto make_prelu = [&](const dnnl::memory& source, const dnnl::memory& target) {
    const dnnl::prelu_forward prelu(
        {{dnnl::prop_kind::forward_inference, source.get_desc(), slopes.get_desc()}, engine});
    return [=] {
      prelu.execute(stream,
                    {{DNNL_ARG_SRC, source}, {DNNL_ARG_WEIGHTS, slopes}, {DNNL_ARG_DST, target}});
    };
  };
  dnnl::memory floats = wrap(side, DataType::f32, convolved.data());
  dnnl::memory bytes = wrap(side, DataType::u8, output.data());
  const auto run_first_prelu = make_prelu(wrap(padded_side, DataType::f32, input.data()),
                                          wrap(padded_side, DataType::f32, activated.data()));
  const auto run_second_prelu = make_prelu(floats, floats);
  const dnnl::reorder quantize(floats, bytes);
  const double theirs = MeasureMicroseconds([&] {
    run_first_prelu();
    convolution.Run(activated.data(), nullptr, arguments);
    run_second_prelu();
    quantize.execute(stream, floats, bytes);
  });
  absl::PrintF("%3dx%-3d %4d channels: %6.1f us, oneDNN %6.1f us, ratio %.1f\n", side, side,
               channel_count, ours, theirs, theirs / ours);
}

}  // namespace
}  // namespace facespace::inference

int main() {
  for (const auto& [side, channel_count] : {std::pair(112, 32), {56, 128}, {14, 512}, {7, 1024}}) {
    facespace::inference::CompareKernels(side, channel_count);
  }
}
