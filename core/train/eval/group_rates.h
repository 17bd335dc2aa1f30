// False-match rates within demographic or other groups, where impostors resemble each other most.

#ifndef FACESPACE_CORE_TRAIN_EVAL_GROUP_RATES_H_
#define FACESPACE_CORE_TRAIN_EVAL_GROUP_RATES_H_

#include <array>
#include <span>
#include <string>
#include <vector>

#include "core/train/eval/evaluate.h"

namespace facespace {

inline constexpr std::array<size_t, 3> kGroupGallerySizes = {1, 5, 25};

// A rate whose `total` is 0 could not be measured on the group.
struct GroupRates {
  std::string name;
  size_t person_count = 0;
  size_t image_count = 0;  // Images that `options.model` accepts as faces.
  Rate impostors_accepted{};
  Rate genuine_accepted{};
  // By Identify, for each of kGroupGallerySizes, with one image of each person enrolled.
  std::array<Rate, kGroupGallerySizes.size()> strangers_named{};
};

// Measures Compare and Identify under `options.model` within each group. Example::label identifies
// the person and Example::view the group. Deterministic.
absl::StatusOr<std::vector<GroupRates>> MeasureGroupRates(const TrainingSet& set,
                                                          const EvalOptions& options,
                                                          const Progress& progress = {});

std::string FormatGroupTable(std::span<const GroupRates> groups, const EvalOptions& options);
std::string FormatGroupJson(std::span<const GroupRates> groups);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_EVAL_GROUP_RATES_H_
