#include "core/train/stock/sface_calibration.h"

#include <algorithm>
#include <utility>

#include "core/stock/named_models.h"
#include "core/subspace/discriminant.h"
#include "core/train/methods/cohort.h"
#include "core/train/methods/cross_validate.h"
#include "core/train/methods/degradation.h"
#include "core/train/methods/fit.h"
#include "core/train/methods/network_model.h"
#include "core/train/methods/quality_model.h"
#include "core/train/methods/recalibrate.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// The within-person covariance has the mean eigenvalue 1, and this is added to each.
constexpr float kWithinPersonRidge = 0.5F;
constexpr size_t kMaxImagesPerPerson = 8;

// The network ignores the background and the camera, so a studio shifts impostors far less than
// CalibrateMatching assumes. This puts Compare's default threshold at 0.42.
constexpr float kSFaceSettingShift = 0.035F;

// Without it, Identify names 2% of the strangers of one studio.
constexpr float kSFaceIdentifyExtraShift = 0.023F;

using AddDefect = Crop (*)(Crop crop, int seed);

// `set` must outlive the result.
TrainingSet DegradeSet(const TrainingSet& set, AddDefect add_defect) {
  std::vector<Example> examples;
  examples.reserve(set.size());
  for (size_t i = 0; i < set.size(); ++i) examples.push_back(set.example(i));
  return {std::move(examples), [&set, add_defect](size_t i) -> absl::StatusOr<Crop> {
            FS_ASSIGN_OR_RETURN(Crop crop, set.Read(i));
            return add_defect(std::move(crop), static_cast<int>(i));
          }};
}

// The int8 ranges must cover colour and defects too, which LFW lacks.
absl::StatusOr<TrainingSet> MixForRanges(const TrainingSet& lfw, const TrainingSet& utkface) {
  constexpr size_t kImageCount = 200;
  constexpr AddDefect kDefects[] = {AddMask, AddSunglasses, AddBlur};
  std::vector<Example> examples;
  std::vector<Crop> crops;
  for (const TrainingSet& set :
       {SampleImages(lfw, kImageCount), SampleImages(utkface, kImageCount)}) {
    for (size_t i = 0; i < set.size(); ++i) {
      FS_ASSIGN_OR_RETURN(const Crop crop, set.Read(i));
      examples.push_back(set.example(i));
      crops.push_back(i % 5 == 0 ? kDefects[i % 3](crop, static_cast<int>(i)) : crop);
    }
  }
  return TrainingSet(std::move(examples), std::move(crops));
}

TrainingSet LimitImagesPerPerson(const TrainingSet& set, size_t max_count) {
  std::vector<size_t> indices;
  for (const std::vector<size_t>& images : GroupBy(set).members) {
    indices.append_range(std::span(images).first(std::min(images.size(), max_count)));
  }
  return set.Subset(indices);
}

// Whitens the variation within people, then rotates to the principal axes of the people's means.
absl::Status FitEigenspace(const TrainingSet& set, Spec::AffineMap& map) {
  const Samples samples = DescribeSet(set, map.description());
  Matrix points(samples.count, samples.length);
  FS_RETURN_IF_ERROR(samples.read(0, 1, points));
  const WithinClassScatter spread(std::move(points), GroupBy(set).of);
  Matrix covariance = spread.deviations.transpose() * spread.deviations;
  covariance *= samples.length / covariance.trace();
  covariance.diagonal().array() += kWithinPersonRidge;
  const Eigenpairs<float> pairs = ComputeLeadingEigenpairs(covariance, samples.length);
  const Matrix whitening =
      pairs.values.cast<float>().cwiseSqrt().cwiseInverse().asDiagonal() * pairs.vectors;
  const Pca pca = FitPca(Matrix(spread.means * whitening.transpose()), {});
  map = PackMap(map.description(), spread.means.colwise().mean(), pca.axes * whitening,
                Precision::kFloat);
  return absl::OkStatus();
}

// Returns the centroids of UTKFace's people, and of both sets' people under each defect.
absl::StatusOr<v1::Cohort> BuildBaseCohort(const Pipeline& pipeline, const TrainingSet& lfw_people,
                                           const TrainingSet& utkface) {
  v1::Cohort cohort;
  const auto add_centroids = [&](const TrainingSet& set, int max_count) {
    FS_ASSIGN_OR_RETURN(const ProjectedSet projected, ProjectSet(pipeline, set));
    AddCentroids(projected.faces, max_count, cohort);
    return absl::OkStatus();
  };
  FS_RETURN_IF_ERROR(add_centroids(utkface, 160));
  for (const AddDefect add_defect : {AddMask, AddSunglasses, AddBlur}) {
    FS_RETURN_IF_ERROR(add_centroids(DegradeSet(SampleImages(lfw_people, 600), add_defect), 24));
    FS_RETURN_IF_ERROR(add_centroids(DegradeSet(utkface, add_defect), 64));
  }
  return cohort;
}

}  // namespace

absl::StatusOr<Spec> BuildSFaceCalibration(std::string onnx, const TrainingSet& lfw,
                                           const TrainingSet& utkface) {
  FS_ASSIGN_OR_RETURN(const TrainingSet mixture, MixForRanges(lfw, utkface));
  FS_ASSIGN_OR_RETURN(NetworkSpec network,
                      MakeNetworkSpec(std::move(onnx), {kSFaceModelName, 0, 1}, mixture));
  Spec& spec = network.spec;
  const TrainingSet training = LimitImagesPerPerson(lfw, kMaxImagesPerPerson);
  FS_RETURN_IF_ERROR(FitEigenspace(training, *spec.mutable_channels(0)->mutable_map()));
  spec.set_training_images(training.size());
  spec.set_training_people(GroupBy(training).count());

  const TrainingSet people = LimitImagesPerPerson(lfw, 1);
  FS_ASSIGN_OR_RETURN(*spec.mutable_calibration()->mutable_cohort(),
                      BuildBaseCohort(Pipeline(spec), people, utkface));
  FS_ASSIGN_OR_RETURN(*spec.mutable_calibration()->mutable_quality(),
                      FitQualityModel(spec, people));
  FS_ASSIGN_OR_RETURN(const std::string file, Recalibrate(std::move(spec), training));

  FS_ASSIGN_OR_RETURN(Spec result, ReadModelFile(file));
  result.mutable_calibration()->set_setting_shift(kSFaceSettingShift);
  result.mutable_calibration()->set_identify_extra_shift(kSFaceIdentifyExtraShift);
  result.mutable_channels(0)->mutable_map()->mutable_description()->mutable_network()->clear_onnx();
  result.clear_face_spaces();
  result.clear_face_test();
  return result;
}

}  // namespace facespace
