#include "core/inference/primitive.h"

// OpenMP's header belongs to the compiler, and this function to the runtime that oneDNN links.
extern "C" void omp_set_num_threads(int thread_count);

namespace facespace::inference {
namespace {

using DataType = dnnl::memory::data_type;
using Dimensions = dnnl::memory::dims;
using Layout = dnnl::memory::format_tag;

constexpr auto kInference = dnnl::prop_kind::forward_inference;

const dnnl::engine& GetEngine() {
  static const auto& engine = *new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return engine;
}

// Also keeps oneDNN on this thread: callers run one image per core, which needs no barriers.
dnnl::stream& GetThreadStream() {
  thread_local dnnl::stream stream = (omp_set_num_threads(1), dnnl::stream(GetEngine()));
  return stream;
}

dnnl::memory::desc DescribeTensor(const Shape& shape, DataType type = DataType::f32) {
  return {{1, shape.channels, shape.height, shape.width}, type, Layout::nhwc};
}

Dimensions ToDimensions(const std::array<int, 2>& values) { return {values[0], values[1]}; }

// A primitive is shared between threads only if each supplies its scratch memory.
dnnl::primitive_attr MakeAttributes() {
  dnnl::primitive_attr attributes;
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

}  // namespace

Primitive::Primitive(const Graph& graph, const GraphLayer& layer, int output_height,
                     std::span<const int8_t> weight_codes)
    : output_(DescribeTensor({output_height, layer.shape.width, layer.shape.channels})) {
  GetThreadStream();  // Primitives are planned for the current thread count.
  const bool is_convolution = layer.operation == Operation::kConvolution;
  const Window& window = layer.window;
  Shape input = graph.layers[layer.input].shape;
  if (is_convolution) {
    input.height = (output_height - 1) * window.strides[0] + window.size[0];
    input.width += window.leading_padding[1] + window.trailing_padding[1];
  }
  // oneDNN blocks each row separately, so a pointwise convolution is faster on one long row.
  if (is_convolution && window == Window{}) {
    input = {1, input.height * input.width, input.channels};
    output_ = DescribeTensor({1, input.width, layer.shape.channels});
  }
  input_ = DescribeTensor(input, weight_codes.empty() ? DataType::f32 : DataType::u8);
  if (layer.second_input >= 0) {
    second_input_ = DescribeTensor(graph.layers[layer.second_input].shape);
  }
  const dnnl::primitive_desc_base description =
      is_convolution ? DescribeConvolution(layer, weight_codes) : DescribeOperation(layer);
  scratch_ = description.scratchpad_desc();
  primitive_ = dnnl::primitive(description.get());
}

dnnl::primitive_desc_base Primitive::DescribeConvolution(const GraphLayer& layer,
                                                         std::span<const int8_t> weight_codes) {
  const int group_count = layer.group_count;
  Dimensions dimensions{layer.shape.channels / group_count, input_.dims()[1] / group_count,
                        layer.window.size[0], layer.window.size[1]};
  if (group_count > 1) dimensions.insert(dimensions.begin(), group_count);
  const DataType type = weight_codes.empty() ? DataType::f32 : DataType::s8;
  dnnl::convolution_forward::primitive_desc description({kInference,
                                                         dnnl::algorithm::convolution_direct,
                                                         input_,
                                                         {dimensions, type, Layout::any},
                                                         output_,
                                                         ToDimensions(layer.window.strides),
                                                         {0, 0},
                                                         {0, 0}},
                                                        MakeAttributes(), GetEngine());
  const void* values = layer.weights.data();
  if (!weight_codes.empty()) values = weight_codes.data();
  dnnl::memory plain({dimensions, type, group_count > 1 ? Layout::goihw : Layout::oihw},
                     GetEngine(), const_cast<void*>(values));
  weights_ = dnnl::memory(description.weights_desc(), GetEngine());
  dnnl::reorder(plain, weights_).execute(GetThreadStream(), plain, weights_);
  return description;
}

dnnl::primitive_desc_base Primitive::DescribeOperation(const GraphLayer& layer) const {
  using enum dnnl::algorithm;
  const auto describe_pool = [&](dnnl::algorithm algorithm) {
    const Window& window = layer.window;
    return dnnl::pooling_forward::primitive_desc(
        {kInference, algorithm, input_, output_, ToDimensions(window.strides),
         ToDimensions(window.size), ToDimensions(window.leading_padding),
         ToDimensions(window.trailing_padding)},
        MakeAttributes(), GetEngine());
  };
  const auto describe_binary = [&](dnnl::algorithm algorithm) {
    return dnnl::binary::primitive_desc({algorithm, input_, second_input_, output_},
                                        MakeAttributes(), GetEngine());
  };
  switch (layer.operation) {
    case Operation::kMaxPool:
      return describe_pool(pooling_max);
    case Operation::kAveragePool:
      return describe_pool(pooling_avg_exclude_padding);
    case Operation::kAdd:
      return describe_binary(binary_add);
    case Operation::kMultiply:
      return describe_binary(binary_mul);
    default:
      return dnnl::eltwise_forward::primitive_desc(
          {kInference, layer.operation == Operation::kClip ? eltwise_clip : eltwise_logistic,
           input_, layer.clip_range[0], layer.clip_range[1]},
          MakeAttributes(), GetEngine());
  }
}

Primitive::Arguments Primitive::MakeArguments(void* scratch, float* output) const {
  Arguments arguments{{DNNL_ARG_SRC_0, {input_, GetEngine(), nullptr}},
                      {DNNL_ARG_DST, {output_, GetEngine(), output}},
                      {DNNL_ARG_SCRATCHPAD, {scratch_, GetEngine(), scratch}}};
  if (weights_) arguments[DNNL_ARG_WEIGHTS] = weights_;
  if (second_input_) arguments[DNNL_ARG_SRC_1] = {second_input_, GetEngine(), nullptr};
  return arguments;
}

void Primitive::Run(const void* input, const void* second_input, const Arguments& arguments) const {
  arguments.at(DNNL_ARG_SRC_0).set_data_handle(const_cast<void*>(input));
  if (second_input_) arguments.at(DNNL_ARG_SRC_1).set_data_handle(const_cast<void*>(second_input));
  primitive_.execute(GetThreadStream(), arguments);
}

}  // namespace facespace::inference
