// Writes ONNX networks with seeded random weights, and evaluates them with plain loops in double.

#ifndef FACESPACE_TESTS_SUPPORT_ONNX_ONNX_WRITER_H_
#define FACESPACE_TESTS_SUPPORT_ONNX_ONNX_WRITER_H_

#include <onnx/onnx_pb.h>

#include <cstdint>
#include <map>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace facespace {

// Each method adds nodes, and returns their output for the image given at construction.
class OnnxWriter {
 public:
  struct Tensor {
    double& At(int channel, int y, int x) { return values[(channel * height + y) * width + x]; }

    std::string name;
    int channels;
    int height;
    int width;
    std::vector<double> values;  // By channel, row and column.
  };
  struct Window {
    int size = 1;
    int stride = 1;
    int padding = 0;
  };
  using Attributes = std::map<std::string, std::vector<int64_t>>;

  // `pixels` has three interleaved channels. If it is empty, the image is black.
  OnnxWriter(int seed, int height, int width, std::span<const uint8_t> pixels = {});

  const Tensor& input() const { return input_; }
  onnx::GraphProto& graph() { return *model_.mutable_graph(); }

  Tensor Scale(Tensor input, float mean, float divisor);
  Tensor Convolve(Tensor input, int channel_count, Window window, int group_count = 1);
  Tensor Normalize(Tensor input);
  Tensor Rectify(Tensor input, const std::string& type = "PRelu");  // Or Relu, Clip or Sigmoid.
  Tensor Pool(Tensor input, const std::string& type, Window window);
  Tensor Combine(const std::string& type, Tensor first, const Tensor& second);  // Add or Mul.
  Tensor Dense(const Tensor& input, int channel_count, const std::string& type = "Gemm");

  // Returns the name of the node's output.
  std::string AddNode(const std::string& type, const std::vector<std::string>& inputs,
                      const Attributes& attributes = {});
  std::string AddConstant(const std::vector<int64_t>& dimensions, std::span<const float> values);

  std::string Serialize(const std::string& output_name);

 private:
  std::vector<float> DrawUniform(size_t count, float minimum, float maximum);

  std::mt19937 rng_;
  onnx::ModelProto model_;
  Tensor input_;
};

// Return the output of a small network of each family.
OnnxWriter::Tensor AddResNet(OnnxWriter& writer, int embedding_size);
OnnxWriter::Tensor AddMobileFaceNet(OnnxWriter& writer, int embedding_size);

}  // namespace facespace

#endif  // FACESPACE_TESTS_SUPPORT_ONNX_ONNX_WRITER_H_
