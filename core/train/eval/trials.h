// The individual decisions of an evaluation, before aggregation.

#ifndef FACESPACE_CORE_TRAIN_EVAL_TRIALS_H_
#define FACESPACE_CORE_TRAIN_EVAL_TRIALS_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/train/eval/evaluate.h"

namespace facespace {

// One Verify or Compare call.
struct Claim {
  Comparison comparison;
  bool accepted = false;
};

// One probe's Identify call, and its claims to be its own subject and others.
struct ProbeTrial {
  size_t image = 0;
  bool member = false;
  std::optional<int> rank{};  // Of its own subject, from 1, if within `max_rank`.
  float best_distance = kNeverAccepted;
  size_t best_image = 0;
  std::optional<int> named{};  // The person in the verdict.
  std::vector<Claim> claims{};
};

// Enrols `gallery` and tries each of `probes`, which leaves the gallery meanwhile if it is in it.
absl::StatusOr<std::vector<ProbeTrial>> RunProbes(const EvaluationSet& evaluation_set,
                                                  const EvalOptions& options,
                                                  std::span<const size_t> gallery,
                                                  std::span<const size_t> probes,
                                                  const Progress& progress);

// A claim for each of the protocol's pairs. One that cannot be compared gets the wrong answer.
absl::StatusOr<std::vector<Claim>> RunPairs(const EvaluationSet& evaluation_set,
                                            const EvalOptions& options, const Progress& progress);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_EVAL_TRIALS_H_
