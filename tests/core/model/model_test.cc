#include "core/model/model.h"

#include <cmath>
#include <functional>

#include "core/base/hash.h"
#include "core/image/transform.h"
#include "core/model/agreement.h"
#include "core/model/model_file.h"
#include "core/train/synthetic/rng.h"
#include "tests/core/train/methods/synthetic_dataset.h"

namespace facespace {
namespace {

const std::string& GetEigenfacesModelBytes() {
  static const std::string kBytes =
      ValueOrThrow(Train(MakeSyntheticDataset(6, 3), {.method = Method::kEigenfaces})).bytes;
  return kBytes;
}

// With a valid checksum, so that only the modification can cause a rejection.
std::string MakeModifiedModel(const std::function<void(Spec&)>& modify,
                              uint32_t format_version = 1) {
  Spec spec = ValueOrThrow(ReadModelFile(GetEigenfacesModelBytes()));
  modify(spec);
  v1::ModelFile file;
  EXPECT_TRUE(file.ParseFromString(GetEigenfacesModelBytes()));
  file.set_format_version(format_version);
  file.set_spec(spec.SerializeAsString());
  file.set_checksum(ComputeSha256(file.spec()));
  return file.SerializeAsString();
}

TEST(ModelFile, RejectsAnyCorruption) {
  ValueOrThrow(Model::Parse(GetEigenfacesModelBytes()));
  Rng rng{2};
  for (int trial = 0; trial < 100; ++trial) {
    const size_t offset =
        trial < 30 ? trial : rng.NextUniform(0, GetEigenfacesModelBytes().size() - 1);
    std::string damaged = GetEigenfacesModelBytes();
    damaged[offset] ^= 1 << trial % 8;
    EXPECT_FALSE(Model::Parse(damaged).ok()) << offset;
    EXPECT_TRUE(
        FailsWith(Model::Parse(GetEigenfacesModelBytes().substr(0, offset)), v1::MODEL_INVALID));
  }
}

TEST(ModelFile, NamesTheInvalidPartOfASpec) {
  const auto is_rejected = [](const std::function<void(Spec&)>& modify, std::string_view message) {
    return FailsWith(Model::Parse(MakeModifiedModel(modify)), v1::MODEL_INVALID, message);
  };
  EXPECT_TRUE(
      FailsWith(Model::Parse(MakeModifiedModel([](Spec&) {}, 3)), v1::FORMAT_TOO_NEW, "upgrade"));
  EXPECT_TRUE(is_rejected([](Spec& spec) { spec.set_test_weights(0, 1e6F); }, "test pattern"));
  EXPECT_TRUE(is_rejected([](Spec& spec) { spec.clear_channels(); }, "no channel"));
  EXPECT_TRUE(is_rejected([](Spec& spec) { spec.mutable_channels(0)->set_gate(1); }, "gate"));
  EXPECT_TRUE(
      is_rejected([](Spec& spec) { spec.mutable_face_spaces(0)->set_mean(0, NAN); }, "finite"));
  EXPECT_TRUE(is_rejected(
      [](Spec& spec) { spec.mutable_face_spaces(0)->mutable_basis()->set_rows(99); }, "size"));
}

TEST(Model, ReconstructsBetterWithEachComponentAndItsOwnImagesExactly) {
  const auto model = ValueOrThrow(Model::Parse(GetEigenfacesModelBytes()));
  const Crop unseen_face = CropAligned(RenderFace(99, MakePortraitParams(99, 0)).image);
  float error = HUGE_VALF;
  for (const int components : {0, 1, 5, 17}) {
    const float next = ValueOrThrow(model->Reconstruct(unseen_face, components)).mean_squared_error;
    EXPECT_LT(next, error);
    error = next;
  }
  EXPECT_NEAR(model->Project(unseen_face).fit->mean_squared_error, error, 1e-3 * error);
  const Reconstruction training_face =
      ValueOrThrow(model->Reconstruct(ValueOrThrow(MakeSyntheticDataset(1, 1).Read(0)), 1000));
  EXPECT_EQ(training_face.components, 17);
  EXPECT_LT(training_face.mean_squared_error, 0.01);
}

TEST(ComputeAgreementMap, IsDarkestWhereTwoFacesDiffer) {
  const auto model =
      TrainModel(MakeSyntheticDataset(2, 2), {.method = Method::kCorrelation, .calibrate = false});
  const Crop face = CropAligned(RenderFace(1, {.size = {70, 90}}).image);
  Crop occluded = face;
  for (int y = 60; y < 70; ++y) std::fill_n(&occluded.image.pixels[y * 70 + 30], 10, 0);
  const GreyImage map = ComputeAgreementMap(*model, face, occluded);
  EXPECT_EQ(std::ranges::min_element(map.pixels) - map.pixels.begin(),
            6 * kAgreementSize.width + 3);
}

}  // namespace
}  // namespace facespace
