// The figures of the sface model's card, other than its false matches.

#include "tests/service/sface.h"

#include "absl/strings/str_format.h"
#include "core/inference/network.h"
#include "core/inference/onnx_import.h"
#include "core/train/methods/network_model.h"
#include "tests/accuracy/lfw_pairs.h"

namespace facespace {
namespace {

class SFace : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"models", "lfw", "fei", "orl"}) REQUIRE_DATA(name);
  }
};

VerdictRates PrintRates(const std::string& name, const VerdictRates& rates) {
  absl::PrintF("%-12s members named %.1f, misnamed %.2f, strangers named %.2f, claims %.1f\n", name,
               rates.named.percent(), rates.misnamed.percent(), rates.strangers_named.percent(),
               rates.claims_accepted.percent());
  EXPECT_LE(rates.strangers_named.percent(), 2) << name;
  EXPECT_LE(rates.impostors_accepted.percent(), 0.3) << name;
  return rates;
}

TEST_F(SFace, InFloatAgreesWithOnnxRuntime) {
  // The first 32 outputs of ONNX Runtime 1.32 for the pixels below.
  constexpr float kExpected[] = {
      -0.0747F, 0.2693F,  0.2766F,  -0.1345F, 0.5207F,  0.5422F,  0.2660F, -0.4615F,
      -0.0234F, -0.4397F, -0.3195F, 0.1240F,  0.0123F,  -0.0229F, 0.3606F, -0.3839F,
      0.2533F,  0.0713F,  -0.4991F, 0.1142F,  -0.3053F, -0.4751F, 0.1476F, 0.0459F,
      -0.0765F, 0.7450F,  -0.4468F, 0.7683F,  -0.4866F, 0.0437F,  0.4985F, 0.2661F};
  std::vector<uint8_t> pixels(112 * 112 * 3);
  for (size_t i = 0; i < pixels.size(); ++i)
    pixels[i] = (i % 336 * (i / 336) / 40 + 70 * (i % 3)) % 256;
  const std::vector<float> actual =
      ValueOrThrow(
          inference::Network::Create(ValueOrThrow(inference::ImportOnnx(ReadSFaceNetwork()))))
          ->Run(pixels);
  for (size_t i = 0; i < std::size(kExpected); ++i) EXPECT_NEAR(actual[i], kExpected[i], 1e-3) << i;
}

TEST_F(SFace, JudgesLfwPairs) {
  const PairRates rates = ComparePairs(ReadLfwTestProtocol(), GetSFaceModel());
  absl::PrintF("%.2f%% right; Compare accepts %.1f%% of true pairs and %.2f%% of false ones\n",
               rates.right.percent(), rates.genuine_accepted.percent(),
               rates.impostors_accepted.percent());
  EXPECT_GE(rates.right.percent(), 98.7);  // The model card gives 98.9; one pair is 0.08.
  EXPECT_GE(rates.genuine_accepted.percent(), 95);
  EXPECT_LE(rates.impostors_accepted.percent(), 0.3);
}

TEST_F(SFace, NamesMembers) {
  const TrainingSet lfw = LoadLfwFaces(ReadLfwTestProtocol(), /*is_training=*/false);
  const TrainingSet fei = LoadFaces("fei", InputKind::kPhoto);
  EXPECT_GE(PrintRates("400 of LFW", RunDraws({&lfw, 400}, GetSFaceModel(), 20)).named.percent(),
            95);
  EXPECT_GE(PrintRates("25 of FEI", RunDraws({&fei, 25}, GetSFaceModel())).named.percent(), 95);
}

TEST_F(SFace, AdaptsToPhotosAndToAlignedImages) {
  for (const auto& [name, input] :
       {std::pair("fei", InputKind::kPhoto), {"orl", InputKind::kAligned}}) {
    const TrainingSet set = LoadFaces(name, input);
    const VerdictRates rates = RunDraws({&set, 20}, TrainOptions{.base = GetSFaceModel()}, 5);
    EXPECT_GE(PrintRates(name, rates).named.percent(), 95);
  }
}

TEST_F(SFace, IsImportedWithItsInputScalingAndInInt8) {
  const TrainingSet set = SamplePeople(LoadFaces("fei", InputKind::kPhoto), 30, 3);
  const NetworkSpec imported = ValueOrThrow(MakeNetworkSpec(ReadSFaceNetwork(), {}, set));
  const Description::Network& network = imported.spec.channels(0).map().description().network();
  EXPECT_EQ(network.input_mean(), 0);
  EXPECT_EQ(network.input_scale(), 1);
  EXPECT_GT(network.ranges_size(), 0);
  EXPECT_GT(imported.int8_cosine, 0.99);
}

}  // namespace
}  // namespace facespace
