// Trains one stage of the cascade. The same dataset gives the same weights on the same kind of CPU.

#ifndef FACESPACE_CORE_TRAIN_DETECTOR_TRAIN_STAGE_H_
#define FACESPACE_CORE_TRAIN_DETECTOR_TRAIN_STAGE_H_

#include <functional>
#include <string_view>

#include "core/locate/cascade_detector.h"
#include "core/train/detector/detector_dataset.h"

namespace facespace {

enum class CascadeKind { kUpright, kRobust };
enum class CascadeStage { kProposal, kRefinement, kLandmark };

struct TrainingReport {
  float done;            // From 0 to 1.
  float face_loss;       // The mean cross-entropy.
  float landmark_error;  // The mean, as a fraction of the face box's side.
  size_t negatives;
};

// Replaces one of `networks`, whose earlier stages must be trained, since their false
// positives are its negatives. `step_scale` multiplies the number of steps. Training starts from
// `initial`, or from random weights if that is empty.
void TrainStage(CascadeKind kind, CascadeStage stage, Network initial,
                const DetectorDataset& dataset, float step_scale,
                const std::function<void(const TrainingReport&)>& report,
                CascadeNetworks& networks);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DETECTOR_TRAIN_STAGE_H_
