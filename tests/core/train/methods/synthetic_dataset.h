// Synthetic training and probe sets.

#ifndef FACESPACE_TESTS_CORE_TRAIN_METHODS_SYNTHETIC_DATASET_H_
#define FACESPACE_TESTS_CORE_TRAIN_METHODS_SYNTHETIC_DATASET_H_

#include <functional>
#include <memory>
#include <vector>

#include "core/model/model.h"
#include "core/train/methods/train.h"
#include "core/train/synthetic/render.h"
#include "tests/support/status.h"

namespace facespace {

inline constexpr Size kSyntheticImageSize{40, 48};

using RenderParamsFactory = std::function<RenderParams(int person, int take)>;

inline RenderParams MakePortraitParams(int person, int take) {
  return MakeRenderParams(person, take, kSyntheticImageSize);
}

// Renders takes [first_take, first_take + takes) of each person.
inline TrainingSet MakeSyntheticDataset(int people, int takes, int first_take = 0,
                                        const RenderParamsFactory& shot = MakePortraitParams) {
  std::vector<Example> examples;
  std::vector<Crop> crops;
  for (int person = 0; person < people; ++person) {
    for (int take = first_take; take < first_take + takes; ++take) {
      examples.push_back({Cat("person ", person)});
      crops.push_back(CropAligned(RenderFace(person, shot(person, take)).image));
    }
  }
  return {std::move(examples), std::move(crops)};
}

inline std::shared_ptr<const Model> TrainModel(const TrainingSet& set,
                                               const TrainOptions& options) {
  return ValueOrThrow(Model::Parse(ValueOrThrow(Train(set, options)).bytes));
}

}  // namespace facespace

#endif  // FACESPACE_TESTS_CORE_TRAIN_METHODS_SYNTHETIC_DATASET_H_
