// A layer's operation, without its activation, as a oneDNN primitive.

#ifndef FACESPACE_CORE_INFERENCE_PRIMITIVE_H_
#define FACESPACE_CORE_INFERENCE_PRIMITIVE_H_

#include <cstddef>
#include <cstdint>
#include <dnnl.hpp>
#include <span>
#include <unordered_map>

#include "core/inference/graph.h"

namespace facespace::inference {

// Immutable and thread-safe. It runs on the calling thread alone.
class Primitive {
 public:
  // The handles of one thread's buffers. Creating them costs more than a small primitive does.
  using Arguments = std::unordered_map<int, dnnl::memory>;

  // A convolution reads an input that includes its padding, and computes `output_height` rows.
  // With `weight_codes`, its input is bytes. All other inputs, and every output, are floats.
  Primitive(const Graph& graph, const GraphLayer& layer, int output_height,
            std::span<const int8_t> weight_codes);

  size_t GetScratchBytes() const { return scratch_.get_size(); }
  Arguments MakeArguments(void* scratch, float* output) const;

  void Run(const void* input, const void* second_input, const Arguments& arguments) const;

 private:
  dnnl::primitive_desc_base DescribeConvolution(const GraphLayer& layer,
                                                std::span<const int8_t> weight_codes);
  dnnl::primitive_desc_base DescribeOperation(const GraphLayer& layer) const;

  dnnl::memory::desc input_;
  dnnl::memory::desc second_input_;
  dnnl::memory::desc output_;
  dnnl::memory::desc scratch_;
  dnnl::memory weights_;
  dnnl::primitive primitive_;
};

}  // namespace facespace::inference

#endif  // FACESPACE_CORE_INFERENCE_PRIMITIVE_H_
