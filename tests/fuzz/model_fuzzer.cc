#include <algorithm>
#include <cmath>

#include "core/gallery/gallery.h"
#include "core/image/transform.h"
#include "core/model/model_file.h"
#include "core/train/methods/train.h"
#include "core/train/synthetic/render.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

void FuzzFile(std::string_view bytes) {
  const auto parsed = Model::Parse(bytes);
  RequireWellFormedStatus(parsed.status());
  if (!parsed.ok()) return;
  const std::shared_ptr<const Model>& model = *parsed;
  Crop crop = MakeTestPattern();
  if (model->input_kind() == InputKind::kAligned) crop.landmarks.reset();
  RequireWellFormedStatus(model->Reconstruct(crop, 2).status());
  GalleryWriter writer(model);
  std::vector<float> weights;
  for (int face = 1; face <= 4; ++face) {
    crop.image = face == 1 ? MakeBlankImage(kCropSize, 255) : RenderPattern(face, kCropSize);
    weights = model->Project(crop).weights;
    Require(std::ssize(weights) == model->matching().dimensions &&
                std::ranges::all_of(weights, [](float weight) { return std::isfinite(weight); }),
            "a model that loads gives finite weights of its length");
    writer.Add(1 + face % 2, face, weights);
  }
  Require(!std::isnan(writer.Publish()->Identify(weights, {.top_k = 2}).threshold),
          "a threshold is a number");
}

void FuzzOneInput(std::string_view bytes) {
  const google::protobuf::LogSilencer log_silencer;
  FuzzFile(bytes);
  // Few mutations pass the checksum, so the input is also tried as a Spec with a valid checksum.
  Spec spec;
  if (!spec.ParseFromArray(bytes.data(), static_cast<int>(bytes.size()))) return;
  const absl::StatusOr<std::string> file = WriteModelFile(spec);
  RequireWellFormedStatus(file.status());
  if (file.ok()) FuzzFile(*file);
}

}  // namespace

std::vector<std::string> MakeFuzzSeeds() {
  std::vector<Example> examples;
  std::vector<Crop> crops;
  for (int i = 0; i < 24; ++i) {
    examples.push_back({Cat(i / 4)});
    crops.push_back(CropAligned(RenderFace(i / 4, MakeRenderParams(i / 4, i, {16, 16})).image));
  }
  std::vector<std::string> seeds;
  for (const auto& [name, method] : MethodNames()) {
    // Only one seed is calibrated, because mutations of a face test's floats rarely matter.
    const TrainOptions options{.method = method, .calibrate = method == Method::kEigenfaces};
    const std::string file = ValueOrThrow(Train({examples, crops}, options)).bytes;
    if (seeds.empty()) seeds.push_back(file);
    seeds.push_back(ValueOrThrow(ReadModelFile(file)).SerializeAsString());
  }
  return seeds;
}

}  // namespace facespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  facespace::FuzzOneInput(facespace::AsText(data, size));
  return 0;
}
