#include "core/model/model.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/base/hash.h"
#include "core/locate/quality.h"
#include "core/model/calibration.h"
#include "core/model/picture.h"
#include "core/model/pipeline.h"
#include "core/stock/stock_model.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr size_t kIdBytes = 8;

// In squared relative error. Each exceeds the rounding differences between CPUs and library
// versions. In int8, one different rounding changes many later ones.
constexpr double kTestPatternTolerance = 1e-3;
constexpr double kNetworkTestPatternTolerance = 0.1;

std::string MakeTitle(const Spec& spec, bool has_network) {
  const std::string people =
      Cat(spec.training_people(), spec.training_people() == 1 ? " person" : " people");
  if (has_network) {
    return Cat(spec.network_name(), " (neural network",
               spec.adapted() ? ", adapted to " + people : "", ")");
  }
  return spec.adapted() ? Cat("stock (adapted to ", people, ")")
                        : Cat(spec.method(), " (trained on ", people, ")");
}

bool AreWeightsClose(std::span<const float> stored, std::span<const float> computed,
                     double tolerance) {
  if (stored.size() != computed.size()) return false;
  double energy = 0;
  double error = 0;
  for (size_t i = 0; i < stored.size(); ++i) {
    energy += std::pow(stored[i], 2);
    error += std::pow(stored[i] - computed[i], 2);
  }
  return std::isfinite(energy) && error <= tolerance * energy;
}

void Normalize(std::span<float> weights) {
  const double energy = std::inner_product(weights.begin(), weights.end(), weights.begin(), 0.0);
  if (energy == 0) return;
  for (float& weight : weights) weight = static_cast<float>(weight / std::sqrt(energy));
}

}  // namespace

struct Model::Contents {
  std::string id;
  Pipeline pipeline;
  std::shared_ptr<const Calibration> calibration{};
  std::vector<FaceSpace> face_spaces{};
  int channel_count = 0;
  bool has_network = false;
  std::string title{};
  Spec metadata{};  // The spec without its matrices.
};

absl::StatusOr<std::shared_ptr<const Model>> Model::Parse(std::string_view bytes) {
  FS_ASSIGN_OR_RETURN(Spec spec, ReadModelFile(bytes));
  // The quality model needs the magnitude, so it normalises the weights instead of the pipeline.
  const bool has_quality = spec.calibration().has_quality();
  if (has_quality) spec.mutable_channels(0)->set_unit_norm(false);
  auto contents = std::make_shared<Contents>(Contents{
      .id = EncodeHex(ComputeSha256(bytes).substr(0, kIdBytes)), .pipeline = Pipeline(spec)});
  FS_RETURN_IF_ERROR(Annotate(contents->pipeline.CheckDescriptors(), "the model is not valid"));
  contents->has_network = std::ranges::any_of(spec.channels(), HasNetwork);
  contents->title =
      contents->id == kStockModelId ? kStockModelTitle : MakeTitle(spec, contents->has_network);
  std::vector<float> weights = contents->pipeline.Project(MakeTestPattern()).weights;
  if (has_quality) Normalize(weights);
  if (!AreWeightsClose(
          AsSpan(spec.test_weights()), weights,
          contents->has_network ? kNetworkTestPatternTolerance : kTestPatternTolerance)) {
    return Error(v1::MODEL_INVALID,
                 "the weights of the model's test pattern differ from those stored in the file");
  }
  contents->calibration =
      std::make_shared<const Calibration>(contents->pipeline.matching(), spec.calibration());
  for (const Spec::FaceSpace& space : spec.face_spaces()) {
    contents->face_spaces.push_back(UnpackFaceSpace(space));
  }
  contents->channel_count = spec.channels_size();
  spec.clear_calibration();
  spec.clear_channels();
  spec.clear_face_spaces();
  contents->metadata = spec;  // A move would keep the cleared fields' memory.
  return std::shared_ptr<const Model>(new Model(std::move(contents)));
}

const std::string& Model::id() const { return contents_->id; }
const std::string& Model::title() const { return contents_->title; }
bool Model::has_network() const { return contents_->has_network; }
const std::string& Model::method() const { return contents_->metadata.method(); }
InputKind Model::input_kind() const { return static_cast<InputKind>(contents_->metadata.input()); }
bool Model::runs_detector() const {
  return input_kind() == InputKind::kPhoto || contents_->pipeline.finds_face();
}
const Matching& Model::matching() const { return contents_->pipeline.matching(); }
const std::shared_ptr<const Calibration>& Model::calibration() const {
  return contents_->calibration;
}
int Model::training_images() const { return contents_->metadata.training_images(); }
bool Model::adapted() const { return contents_->metadata.adapted(); }
int Model::training_people() const { return contents_->metadata.training_people(); }
int Model::channel_count() const { return contents_->channel_count; }
const std::vector<FaceSpace>& Model::face_spaces() const { return contents_->face_spaces; }

float Model::max_face_distance() const {
  return contents_->metadata.has_face_test() ? contents_->metadata.face_test().max_distance()
                                             : std::numeric_limits<float>::infinity();
}

void Model::ApplyQualityModel(const Crop& crop, Projection& projection) const {
  if (!calibration()->parameters().has_quality()) return;
  std::optional<Crop> realigned;
  if (projection.landmarks) realigned = CropPhoto(crop.image, *projection.landmarks);
  const Crop& face = realigned ? *realigned : crop;
  std::vector<float> screen_features;
  if (calibration()->parameters().quality().uses_screen()) {
    screen_features = contents_->pipeline.DescribeScreen(face);
  }
  projection.is_occluded = calibration()->EncodeQualityPenalty(MeasureSharpness(face),
                                                               projection.weights, screen_features);
}

Projection Model::Project(const Crop& crop) const {
  Projection projection = contents_->pipeline.Project(crop);
  ApplyQualityModel(crop, projection);
  return projection;
}

std::vector<Projection> Model::ProjectEach(std::span<const Crop* const> crops) const {
  std::vector<Projection> projections = contents_->pipeline.ProjectEach(crops);
  for (size_t i = 0; i < crops.size(); ++i) ApplyQualityModel(*crops[i], projections[i]);
  return projections;
}

absl::StatusOr<Reconstruction> Model::Reconstruct(const Crop& crop, int components) const {
  if (!contents_->pipeline.has_whole_face()) {
    return Error(v1::MODEL_UNSUITABLE, "this model has no face space to reconstruct from");
  }
  const Pipeline::Nearest nearest = contents_->pipeline.FindNearest(crop);
  const FaceSpace& space = face_spaces()[nearest.space];
  Reconstruction result;
  result.components = std::clamp(components, 0, space.components());
  std::vector<float> values = space.mean;
  for (int k = 0; k < result.components; ++k) {
    const std::span<const float> eigenface = space.eigenface(k);
    for (size_t i = 0; i < values.size(); ++i) values[i] += nearest.coordinates[k] * eigenface[i];
  }
  const ValueRange range = GetDisplayRange(space, nearest.values);
  result.face = DrawValues(space, nearest.values, range);
  result.reconstruction = DrawValues(space, values, range);

  double error = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    values[i] = nearest.values[i] - values[i];
    error += values[i] * values[i];
  }
  result.mean_squared_error = error / values.size();
  const float half = (range.white - range.black) / 2;
  result.residual = DrawValues(space, values, {-half, half});
  return result;
}

}  // namespace facespace
