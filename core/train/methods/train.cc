#include "core/train/methods/train.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <mutex>

#include "core/train/methods/adapt.h"
#include "core/train/methods/cohort.h"
#include "core/train/methods/cross_validate.h"
#include "core/train/methods/descriptions.h"
#include "core/train/methods/face_test.h"
#include "core/train/methods/fit.h"
#include "core/train/methods/quality_model.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

absl::StatusOr<Survey> SurveySet(const TrainingSet& set) {
  if (set.size() == 0) return Error(v1::DATA_INVALID, "there are no images to train on");
  std::mutex mutex;
  std::map<std::pair<int, int>, size_t> sizes;
  size_t photos = 0;
  FS_RETURN_IF_ERROR(ForEachCrop(set, 0, 1, set.size(), [&](size_t, const Crop& crop) {
    const std::lock_guard lock(mutex);
    ++sizes[{crop.image.width, crop.image.height}];
    photos += crop.landmarks.has_value();
  }));
  if (photos != 0 && photos != set.size()) {
    return Error(v1::DATA_INVALID, "the images mix aligned ones with crops from photos");
  }
  const auto [size, count] =
      *std::ranges::max_element(sizes, {}, [](const auto& entry) { return entry.second; });
  return Survey{photos > 0 ? InputKind::kPhoto : InputKind::kAligned,
                {size.first, size.second},
                set.size() - count};
}

void AddSmallDataNotes(const TrainOptions& options, TrainSummary& summary) {
  if (options.components.value_or(0) > summary.dimensions && options.components != kAllComponents) {
    summary.notes.push_back(Cat("The images give only ", summary.dimensions, " of the ",
                                *options.components, " components asked for."));
  }
  if (options.calibrate && summary.people == 1) {
    summary.notes.emplace_back(
        "One person cannot show what tells people apart, so hardly anything will match: add "
        "people, or use the stock model.");
  } else if (options.calibrate && summary.folds == 0) {
    summary.notes.emplace_back(
        "There are too few people to hold any out, so match thresholds start as cautious guesses.");
  }
  if (summary.images == summary.people &&
      (options.method == Method::kDefault || options.method == Method::kBayesian)) {
    summary.notes.emplace_back(
        "Nobody has two images, so the model cannot learn how one person's images vary.");
  }
}

absl::StatusOr<Spec> FitFromScratch(const TrainingSet& set, const TrainOptions& options,
                                    Survey survey, TrainSummary& summary,
                                    const Progress& progress) {
  if (options.method == Method::kDefault && survey.input == InputKind::kAligned) {
    const Size size = options.size.value_or(ShrinkTo(survey.size, kDefaultFacePixels));
    FS_ASSIGN_OR_RETURN(survey.loose, IsLooselyAligned(set, MakeRegion({}, size)));
  }
  const Recipe recipe = MakeRecipe(options, survey);
  FS_ASSIGN_OR_RETURN(Spec spec, FitRecipe(recipe, set, summary, progress));
  FS_RETURN_IF_ERROR(CheckSpec(spec));
  const Pipeline pipeline(spec);

  CrossValidation validation;
  ProjectedSet training;
  if (options.calibrate) {
    FS_ASSIGN_OR_RETURN(validation, CrossValidate(recipe, set, progress));
    FS_ASSIGN_OR_RETURN(training, ProjectSet(pipeline, set));
    FS_ASSIGN_OR_RETURN(Spec::FaceTest test, FitFaceTest(spec, set, validation.distances));
    *spec.mutable_face_test() = std::move(test);
  }
  const bool is_population = options.calibrate && summary.people >= kMinPopulationSize;
  std::optional<v1::Cohort> cohort;
  if (is_population && SupportsCohort(spec)) cohort = FitCohort(training.faces);
  if (cohort) {
    for (CalibrationFold& fold : validation.folds) fold.cohort = FitCohort(fold.seen);
  }
  v1::MatchCalibration& calibration = *spec.mutable_calibration();
  calibration = CalibrateMatching(pipeline.matching(), validation.folds, training.faces);
  if (cohort) *calibration.mutable_cohort() = *std::move(cohort);
  if (is_population && survey.input == InputKind::kPhoto && SupportsQualityModel(spec)) {
    FS_ASSIGN_OR_RETURN(v1::QualityModel quality, FitQualityModel(spec, set));
    *calibration.mutable_quality() = std::move(quality);
  }

  summary.size = recipe.face_size;
  summary.dimensions = pipeline.matching().dimensions;
  summary.folds = static_cast<int>(validation.folds.size());
  AddSmallDataNotes(options, summary);
  return spec;
}

// Trains only the face spaces on `set`.
absl::StatusOr<Spec> FitAdapted(const TrainingSet& set, Recipe recipe, Adaptation adaptation,
                                TrainSummary& summary) {
  summary.size = recipe.face_size;
  summary.dimensions = static_cast<int>(adaptation.channel.map().matrix().rows());
  recipe.channels.clear();
  FS_ASSIGN_OR_RETURN(Spec spec, FitRecipe(recipe, set, summary));
  spec.set_adapted(true);
  spec.set_network_name(adaptation.network_name);
  *spec.add_channels() = std::move(adaptation.channel);
  *spec.mutable_calibration() = adaptation.calibration;
  if (!recipe.face_space) return spec;
  // A few images cannot estimate the distance of new faces, which typically leave a quarter of
  // their unit variance outside the space.
  const Spec::FaceSpace& space = spec.face_spaces(0);
  const auto typical = static_cast<float>(std::sqrt(space.mean_size() / 4.0));
  *spec.mutable_face_test() = WithDistanceLimit(std::move(adaptation.face_test), space, {typical});
  return spec;
}

}  // namespace

absl::StatusOr<TrainedModel> Train(const TrainingSet& set, const TrainOptions& options,
                                   const Progress& progress) {
  FS_RETURN_IF_ERROR(CheckOptions(options));
  FS_ASSIGN_OR_RETURN(const Survey survey, SurveySet(set));
  FS_ASSIGN_OR_RETURN(std::optional<Adaptation> adaptation, Adapt(set, survey.input, options));
  TrainedModel model;
  TrainSummary& summary = model.summary;
  summary.images = set.size();
  summary.people = GroupBy(set).count();
  summary.resized = survey.other_sizes;
  FS_ASSIGN_OR_RETURN(
      Spec spec, adaptation
                     ? FitAdapted(set, MakeRecipe(options, survey), *std::move(adaptation), summary)
                     : FitFromScratch(set, options, survey, summary, progress));
  FS_ASSIGN_OR_RETURN(model.bytes, WriteModelFile(std::move(spec)));
  return model;
}

}  // namespace facespace
