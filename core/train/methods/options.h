// Training options.

#ifndef FACESPACE_CORE_TRAIN_METHODS_OPTIONS_H_
#define FACESPACE_CORE_TRAIN_METHODS_OPTIONS_H_

#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/features/normalization.h"
#include "core/image/grey_image.h"
#include "core/locate/crop.h"

namespace facespace {

enum class Method {
  kDefault,
  kCorrelation,
  kEigenfaces,
  kFisherfaces,
  kLinearSubspace,
  kViewBased,
  kModular,
  kBayesian,
  kLighting,
};

// Mahalanobis is trained as L2 on whitened weights, so a model's Metric has only the other three.
enum class TrainMetric { kL2, kL1, kMahalanobis, kCosine };

// The regions that Method::kModular compares.
enum class Parts { kFeaturesAndFace, kFeatures };

inline constexpr int kAllComponents = std::numeric_limits<int>::max();
inline constexpr int kMaxViews = 16;

// Unset fields take the method's default. Training rejects fields that do not apply to the method.
struct TrainOptions {
  std::optional<InputKind> input{};  // If unset, LoadTrainingSet infers it.
  Method method = Method::kDefault;
  std::optional<Size> size{};
  std::optional<int> components{};   // Components to keep, after `drop_leading`.
  std::optional<double> variance{};  // Alternatively, the variance fraction to keep, in (0, 1].
  int drop_leading = 0;
  std::optional<Normalization> normalize{};
  bool mask = false;  // Keep only the inscribed ellipse.
  std::optional<TrainMetric> metric{};
  std::optional<int> views{};  // kViewBased: cluster count, if the images have no view labels.
  std::optional<Parts> parts{};
  int modes = 1;  // Number of mixture components of the face score's density.

  // With few images, Method::kDefault adapts a base model: the model file contents in `base`, or
  // the stock model. `from_scratch` disables adaptation.
  bool from_scratch = false;
  std::optional<std::string_view> base{};

  // If false, skips cross-validation and face spaces that the weights do not need. The model ranks
  // subjects identically, but uses conservative default thresholds.
  bool calibrate = true;
};

// Maps command-line names to enum values.
template <typename Value>
using Names = std::vector<std::pair<std::string, Value>>;

const Names<InputKind>& InputNames();
const Names<Method>& MethodNames();
const Names<Normalization>& NormalizationNames();
const Names<TrainMetric>& MetricNames();
const Names<Parts>& PartsNames();

template <typename Value>
std::string GetName(const Names<Value>& names, Value value) {
  for (const auto& [name, named] : names) {
    if (named == value) return name;
  }
  return "";
}

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_OPTIONS_H_
