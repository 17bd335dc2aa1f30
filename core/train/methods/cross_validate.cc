#include "core/train/methods/cross_validate.h"

#include <algorithm>

#include "core/train/methods/fit.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr int kFolds = 5;

// The total number of training images over all rounds.
constexpr size_t kMaxTotalImages = 4000;
constexpr size_t kMaxImagesInRound = 10'000;

constexpr size_t kMaxProjectedImages = 4000;
constexpr size_t kMaxProjectedValues = size_t{8} << 20;

}  // namespace

std::vector<Split> SplitSet(const TrainingSet& set, int count) {
  const Groups people = GroupBy(set);
  const bool by_person = people.count() >= 3;
  count = std::min<size_t>(count, by_person ? people.count() : set.size());
  std::vector<Split> splits;
  for (int fold = 0; count > 1 && fold < count; ++fold) {
    std::vector<size_t> seen;
    std::vector<size_t> held_out;
    for (size_t i = 0; i < set.size(); ++i) {
      const int key = by_person ? people.of[i] : static_cast<int>(i);
      (key % count == fold ? held_out : seen).push_back(i);
    }
    splits.push_back({set.Subset(seen), set.Subset(held_out), by_person});
  }
  return splits;
}

absl::StatusOr<ProjectedSet> ProjectSet(const Pipeline& pipeline, const TrainingSet& set) {
  const size_t length = pipeline.matching().dimensions;
  const TrainingSet sample =
      SamplePeople(set, std::min(kMaxProjectedImages, kMaxProjectedValues / length), 8);
  ProjectedSet projected{{std::vector<float>(sample.size() * length), GroupBy(sample).of},
                         std::vector<float>(sample.size())};
  FS_RETURN_IF_ERROR(ForEachCrop(sample, 0, 1, sample.size(), [&](size_t i, const Crop& crop) {
    const Projection projection = pipeline.Project(crop);
    std::ranges::copy(projection.weights, projected.faces.weights.begin() + i * length);
    if (projection.fit) projected.distances[i] = projection.fit->distance_from_face_space;
  }));
  return projected;
}

absl::StatusOr<CrossValidation> CrossValidate(const Recipe& recipe, const TrainingSet& set,
                                              const Progress& progress) {
  CrossValidation result;
  const std::vector<Split> splits = SplitSet(set, kFolds);
  const size_t rounds = std::clamp<size_t>(kMaxTotalImages / set.size(), 1, kFolds);
  for (size_t round = 0; round < std::min(rounds, splits.size()); ++round) {
    if (progress) progress("Cross-validating", round, std::min(rounds, splits.size()));
    const Split& split = splits[round];
    const TrainingSet seen = SamplePeople(split.seen, kMaxImagesInRound, 20);
    TrainSummary unused;
    const absl::StatusOr<Spec> spec = FitRecipe(recipe, seen, unused);
    if (GetErrorReason(spec.status()) == v1::DATA_INVALID) continue;
    FS_RETURN_IF_ERROR(spec.status());
    const Pipeline pipeline(*spec);
    FS_ASSIGN_OR_RETURN(ProjectedSet held_out, ProjectSet(pipeline, split.held_out));
    result.distances.insert(result.distances.end(), held_out.distances.begin(),
                            held_out.distances.end());
    if (!split.by_person) continue;
    FS_ASSIGN_OR_RETURN(ProjectedSet trained_on, ProjectSet(pipeline, seen));
    result.folds.push_back({std::move(held_out.faces), std::move(trained_on.faces)});
  }
  return result;
}

}  // namespace facespace
