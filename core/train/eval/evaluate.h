// Evaluates a model or a training method under a protocol. Distances and verdicts come
// from the gallery that the server uses. An image without a usable face counts as an error.

#ifndef FACESPACE_CORE_TRAIN_EVAL_EVALUATE_H_
#define FACESPACE_CORE_TRAIN_EVAL_EVALUATE_H_

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/train/eval/evaluation_set.h"
#include "core/train/eval/statistics.h"

namespace facespace {

struct EvalOptions {
  std::shared_ptr<const Model> model{};  // If null, one is trained on the gallery.
  TrainOptions training{};               // Without calibration there are no rates of verdicts.
  std::optional<int> leading_weights{};  // Use only so many of a one-channel model's weights.
  int max_rank = 10;
  double identify_rate = 0.01;  // The false-match rates that verdicts are asked for.
  double verify_rate = 0.001;
};

struct Measure {
  std::string key;  // Its name in JSON.
  std::string title;
  Rate rate;
};

// A probe that was nearer to another person than to its own, or a pair on the wrong side of the
// threshold. The numbers are indices of images.
struct Confusion {
  size_t probe = 0;
  size_t other = 0;  // The nearest enrolled image, or the pair's second.
  float margin = 0;  // The distance by which it missed the correct result.
};

struct Evaluation {
  // Null if the protocol does not give it.
  const Rate* Find(std::string_view key) const;

  // When leaving one out, the last that was trained. Null in a sweep.
  std::shared_ptr<const Model> model;
  int dimensions = 0;
  std::vector<Measure> measures;  // The headline comes first: rank 1, or the accuracy on pairs.
  std::vector<Rate> ranks;        // Members whose own subject is among the first 1, 2, ...
  std::vector<RocPoint> roc;
  std::vector<Confusion> confusions;  // The worst first.
};

absl::StatusOr<Evaluation> Evaluate(const EvaluationSet& evaluation_set, const EvalOptions& given,
                                    const Progress& progress = {});

// The same with each number of components: trained again, or a given model's leading weights.
absl::StatusOr<std::vector<Evaluation>> Sweep(const EvaluationSet& evaluation_set,
                                              EvalOptions options, std::span<const int> components,
                                              const Progress& progress = {});

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_EVAL_EVALUATE_H_
