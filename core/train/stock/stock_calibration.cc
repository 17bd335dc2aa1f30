#include "core/train/stock/stock_calibration.h"

#include <algorithm>
#include <map>

#include "core/train/methods/cohort.h"
#include "core/train/methods/cross_validate.h"
#include "core/train/methods/quality_model.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {

UtkFaceSplit SplitUtkFace(Dataset dataset) {
  std::ranges::sort(dataset.images, {}, &LabelledImage::path);
  UtkFaceSplit split;
  std::map<std::string, size_t> counts;
  for (LabelledImage& image : dataset.images) {
    (counts[image.label]++ % 2 == 0 ? split.cohort : split.test).images.push_back(std::move(image));
  }
  return split;
}

absl::StatusOr<TrainingSet> LoadUtkFacePeople(Dataset dataset) {
  for (LabelledImage& image : dataset.images) image.label = image.path.string();
  FS_ASSIGN_OR_RETURN(LoadedSet loaded, LoadTrainingSet(dataset, {.input = InputKind::kPhoto}));
  return std::move(loaded.set);
}

absl::StatusOr<v1::MatchCalibration> BuildStockCalibration(const Spec& spec, const TrainingSet& lfw,
                                                           Dataset utkface_cohort) {
  constexpr int kMaxUtkFaceCentroids = 128;
  const Pipeline pipeline(spec);
  std::vector<size_t> first_images;
  for (const std::vector<size_t>& images : GroupBy(lfw).members) first_images.push_back(images[0]);
  const TrainingSet people = lfw.Subset(first_images);
  FS_ASSIGN_OR_RETURN(const ProjectedSet projected, ProjectSet(pipeline, people));
  std::optional<v1::Cohort> cohort = FitCohort(projected.faces);
  if (!cohort) return Error(v1::DATA_INVALID, "LFW has too few people for a cohort");

  // The bias statistics stay those of LFW, on which the thresholds were measured.
  FS_ASSIGN_OR_RETURN(const TrainingSet utkface, LoadUtkFacePeople(std::move(utkface_cohort)));
  FS_ASSIGN_OR_RETURN(const ProjectedSet additional, ProjectSet(pipeline, utkface));
  AddCentroids(additional.faces, kMaxUtkFaceCentroids, *cohort);

  v1::MatchCalibration calibration = spec.calibration();
  *calibration.mutable_cohort() = *std::move(cohort);
  FS_ASSIGN_OR_RETURN(*calibration.mutable_quality(), FitQualityModel(spec, people));
  return calibration;
}

}  // namespace facespace
