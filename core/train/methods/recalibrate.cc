#include "core/train/methods/recalibrate.h"

#include <utility>

#include "core/train/methods/cohort.h"
#include "core/train/methods/cross_validate.h"
#include "core/train/methods/quality_model.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// Fewer people give too few centroids to be worth holding out.
constexpr int kMinPeopleForCentroids = 30;

// The projection is fixed, so only the cohort has to be held out from the people who are compared.
std::vector<CalibrationFold> MakeCohortFolds(const LabelledWeights& faces, const v1::Cohort& base) {
  std::vector<CalibrationFold> folds;
  for (const int index : {0, 1}) {
    CalibrationFold& fold = folds.emplace_back(SplitFaces(faces, index, 2));
    fold.cohort = FitCohort(std::exchange(fold.seen, {}), base);
  }
  return folds;
}

}  // namespace

absl::StatusOr<std::string> Recalibrate(std::string_view model_file, const TrainingSet& set) {
  FS_ASSIGN_OR_RETURN(Spec spec, ReadModelFile(model_file));
  return Recalibrate(std::move(spec), set);
}

absl::StatusOr<std::string> Recalibrate(Spec spec, const TrainingSet& set) {
  const int person_count = GroupBy(set).count();
  if (person_count < 2) {
    return Error(v1::DATA_INVALID, "calibration needs at least 2 people, and DATA has ",
                 person_count, "; 50 or more give reliable thresholds");
  }
  const Pipeline pipeline(spec);
  FS_RETURN_IF_ERROR(pipeline.CheckDescriptors());
  FS_ASSIGN_OR_RETURN(const ProjectedSet projected, ProjectSet(pipeline, set));
  const LabelledWeights& faces = projected.faces;
  const v1::MatchCalibration previous = spec.calibration();

  std::optional<v1::Cohort> cohort;
  if (SupportsCohort(spec) && person_count >= kMinPeopleForCentroids) {
    cohort = FitCohort(faces, previous.cohort());
  }
  std::vector<CalibrationFold> folds;
  if (cohort) {
    folds = MakeCohortFolds(faces, previous.cohort());
  } else {
    if (previous.has_cohort()) cohort = previous.cohort();
    folds.push_back({faces, {}, cohort});
  }
  v1::MatchCalibration& calibration = *spec.mutable_calibration();
  calibration = CalibrateMatching(pipeline.matching(), folds, faces);
  if (cohort) *calibration.mutable_cohort() = *cohort;
  if (std::cmp_equal(set.size(), person_count)) {  // There is no genuine pair.
    calibration.set_genuine_mean(previous.genuine_mean());
    calibration.set_genuine_deviation(previous.genuine_deviation());
    calibration.set_face_count_gain(previous.face_count_gain());
  }
  if (previous.has_quality()) {
    *calibration.mutable_quality() = previous.quality();
  } else if (spec.input() == Spec::PHOTO && SupportsQualityModel(spec) &&
             person_count >= kMinPopulationSize) {
    FS_ASSIGN_OR_RETURN(v1::QualityModel quality, FitQualityModel(spec, set));
    *calibration.mutable_quality() = std::move(quality);
  }
  return WriteModelFile(std::move(spec));
}

}  // namespace facespace
