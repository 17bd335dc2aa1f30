#include "core/inference/onnx_import.h"

#include <cmath>
#include <functional>
#include <random>

#include "core/inference/network.h"
#include "gmock/gmock.h"
#include "tests/support/onnx/onnx_writer.h"
#include "tests/support/status.h"

namespace facespace::inference {
namespace {

using testing::HasSubstr;

constexpr int kSide = 24;

// Returns the error message for a ResNet after `edit`, which returns the new output's name.
std::string GetImportError(const std::function<std::string(OnnxWriter&, std::string)>& edit) {
  OnnxWriter writer(1, kSide, kSide);
  const std::string output = edit(writer, AddResNet(writer, 8).name);
  const absl::Status status = ImportOnnx(writer.Serialize(output)).status();
  EXPECT_EQ(GetErrorReason(status), v1::MODEL_INVALID);
  return std::string(status.message());
}

std::vector<float> RunOnGreyImage(const std::string& file) {
  const auto network = ValueOrThrow(Network::Create(ValueOrThrow(ImportOnnx(file))));
  return network->Run(std::vector<uint8_t>(3 * kSide * kSide, 90));
}

TEST(ImportOnnx, NamesEveryUnsupportedOperator) {
  EXPECT_THAT(GetImportError([](OnnxWriter& writer, const std::string& output) {
                return writer.AddNode("Softmax", {writer.AddNode("Erf", {output})});
              }),
              HasSubstr("unsupported operators: Erf, Softmax"));
}

TEST(ImportOnnx, NamesTheNodeAndTheCause) {
  const auto edit_weights = [](void (*edit)(onnx::TensorProto&)) {
    return GetImportError([=](OnnxWriter& writer, std::string output) {
      edit(*writer.graph().mutable_initializer(2));
      return output;
    });
  };
  EXPECT_THAT(edit_weights([](auto& tensor) { tensor.set_data_type(onnx::TensorProto::FLOAT16); }),
              HasSubstr("Conv node \"node3\": its weights have the unsupported type FLOAT16"));
  EXPECT_THAT(edit_weights([](auto& tensor) { tensor.set_dims(0, 13); }), HasSubstr("damaged"));
  EXPECT_THAT(
      edit_weights([](auto& tensor) { tensor.set_data_location(onnx::TensorProto::EXTERNAL); }),
      HasSubstr("external file"));
  EXPECT_THAT(edit_weights([](auto& tensor) {
                tensor.clear_raw_data();
                tensor.mutable_float_data()->Resize(12 * 3 * 25, 0);
                tensor.set_float_data(7, NAN);
              }),
              HasSubstr("not finite"));
  EXPECT_THAT(GetImportError([](OnnxWriter& writer, const std::string& /*output*/) {
                return writer.graph().node(2).output(0);
              }),
              HasSubstr("must be a vector"));
}

// PyTorch writes these nodes for x.view(x.size(0), -1) and for F.normalize.
TEST(ImportOnnx, AcceptsDynamicFlatteningAndAFinalNormalization) {
  OnnxWriter writer(1, kSide, kSide);
  std::string x = AddMobileFaceNet(writer, 8).name;
  const std::vector<float> expected = RunOnGreyImage(writer.Serialize(x));
  const std::string constant = writer.AddConstant({1}, std::array{1e-12F});
  const std::string batch_size = writer.AddNode("Gather", {writer.AddNode("Shape", {x}), constant});
  x = writer.AddNode(
      "Reshape",
      {x, writer.AddNode("Concat", {writer.AddNode("Unsqueeze", {batch_size}), constant})});
  std::string length = writer.AddNode("Clip", {writer.AddNode("ReduceL2", {x}), constant});
  length = writer.AddNode("Expand", {length, writer.AddNode("Shape", {x})});
  const std::string unit = writer.AddNode("Div", {x, length});
  EXPECT_EQ(RunOnGreyImage(writer.Serialize(unit)), expected);
  EXPECT_FALSE(ImportOnnx(writer.Serialize(writer.AddNode("Relu", {unit}))).ok());
}

TEST(ImportOnnx, RunsOrRejectsEveryDamagedFile) {
  std::mt19937 rng(1);
  int rejected_count = 0;
  constexpr int kTrialCount = 300;
  for (int trial = 0; trial < kTrialCount; ++trial) {
    OnnxWriter writer(trial, 17, 17);
    const auto output = (trial % 2 == 0 ? AddResNet : AddMobileFaceNet)(writer, 4);
    std::string file = writer.Serialize(output.name);
    if (trial % 10 == 0) file.resize(rng() % file.size());
    // The nodes come first, and a changed weight would test little.
    if (!file.empty()) file[rng() % std::min<size_t>(file.size(), 2000)] ^= 1 << rng() % 7;
    absl::StatusOr<Graph> graph = ImportOnnx(file);
    if (!graph.ok()) {
      EXPECT_EQ(GetErrorReason(graph.status()), v1::MODEL_INVALID);
      ++rejected_count;
    } else if (const auto network = Network::Create(*graph); network.ok()) {
      EXPECT_EQ((*network)->Run(std::vector<uint8_t>(graph->input_shape().GetSize())).size(),
                graph->output_size());
    }
  }
  EXPECT_GT(rejected_count, kTrialCount / 2);
  EXPECT_LT(rejected_count, kTrialCount);
}

}  // namespace
}  // namespace facespace::inference
