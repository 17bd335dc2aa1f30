// Makes a model from a pretrained embedding network.

#ifndef FACESPACE_CORE_TRAIN_METHODS_NETWORK_MODEL_H_
#define FACESPACE_CORE_TRAIN_METHODS_NETWORK_MODEL_H_

#include <optional>
#include <string>

#include "core/features/describe.h"
#include "core/model/model_file.h"
#include "core/train/methods/training_set.h"

namespace facespace {

struct NetworkOptions {
  std::string name;
  // The network's input is (level - input_mean) / input_divisor. If neither is set, the usual
  // scaling that best separates the people is chosen.
  std::optional<float> input_mean{};
  std::optional<float> input_divisor{};
  bool is_bgr = false;
};

struct NetworkSpec {
  // Its weights are the unit embedding. It has the stock model's face test, and no calibration.
  Spec spec;
  // The mean cosine between int8 and float embeddings. If it is low, `spec` runs in float.
  double int8_cosine = 0;
};

// Aligns faces as ArcFace does, and measures the ranges for int8 on `set`, whose crops are from
// photos. Fails as ImportOnnx does, or with MODEL_UNSUITABLE if all faces get the same embedding.
absl::StatusOr<NetworkSpec> MakeNetworkSpec(std::string onnx, const NetworkOptions& options,
                                            const TrainingSet& set, const Progress& progress = {});

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_NETWORK_MODEL_H_
