#include "core/train/methods/options.h"

#include <algorithm>

#include "core/train/methods/train.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr int kMaxModes = 16;

absl::Status CheckRanges(const TrainOptions& options) {
  const auto invalid = [](const auto&... parts) { return Error(v1::INVALID_REQUEST, parts...); };
  if (const auto& size = options.size;
      size && (std::min(size->width, size->height) < 1 ||
               std::max(size->width, size->height) > kMaxAlignedSidePx)) {
    return invalid("each side of --size must be from 1 to ", kMaxAlignedSidePx);
  }
  if (options.components && options.variance)
    return invalid("give --components or --variance, not both");
  if (options.components.value_or(1) < 1) return invalid("--components must be at least 1");
  if (options.variance && !(*options.variance > 0 && *options.variance <= 1)) {
    return invalid("--variance must be above 0 and at most 1");
  }
  if (options.drop_leading < 0) return invalid("--drop-leading must not be negative");
  if (options.views && (*options.views < 1 || *options.views > kMaxViews)) {
    return invalid("--views must be from 1 to ", kMaxViews);
  }
  if (options.modes < 1 || options.modes > kMaxModes) {
    return invalid("--modes must be from 1 to ", kMaxModes);
  }
  return absl::OkStatus();
}

// Returns the first flag that is set but does not apply to `options.method`, if any.
std::optional<std::string> FindInapplicableFlag(const TrainOptions& options) {
  const Method method = options.method;
  if (options.views && method != Method::kViewBased) return "--views";
  if (options.parts && method != Method::kModular) return "--parts";
  if (options.modes > 1 && method == Method::kViewBased) return "--modes";
  if (method == Method::kCorrelation || method == Method::kLinearSubspace) {
    if (options.components) return "--components";
    if (options.variance) return "--variance";
    if (options.drop_leading > 0) return "--drop-leading";
    if (options.metric == TrainMetric::kMahalanobis) return "--metric mahalanobis";
  }
  if (method == Method::kLinearSubspace &&
      options.metric.value_or(TrainMetric::kL2) != TrainMetric::kL2) {
    return Cat("--metric ", GetName(MetricNames(), *options.metric));
  }
  if (method == Method::kDefault || method == Method::kLighting) {
    if (options.normalize) return "--normalize";
    if (options.mask) return "--mask";
  }
  return std::nullopt;
}

}  // namespace

const Names<InputKind>& InputNames() {
  static const Names<InputKind> kNames{{"aligned", InputKind::kAligned},
                                       {"photo", InputKind::kPhoto}};
  return kNames;
}

const Names<Method>& MethodNames() {
  static const Names<Method> kNames{
      {"default", Method::kDefault},
      {"correlation", Method::kCorrelation},
      {"eigenfaces", Method::kEigenfaces},
      {"fisherfaces", Method::kFisherfaces},
      {"linear-subspace", Method::kLinearSubspace},
      {"view-based", Method::kViewBased},
      {"modular", Method::kModular},
      {"bayesian", Method::kBayesian},
      {"lighting", Method::kLighting},
  };
  return kNames;
}

const Names<Normalization>& NormalizationNames() {
  static const Names<Normalization> kNames{
      {"none", Normalization::kNone},         {"zscore", Normalization::kZscore},
      {"unit", Normalization::kUnit},         {"equalize", Normalization::kEqualize},
      {"lighting", Normalization::kLighting},
  };
  return kNames;
}

const Names<TrainMetric>& MetricNames() {
  static const Names<TrainMetric> kNames{
      {"l2", TrainMetric::kL2},
      {"l1", TrainMetric::kL1},
      {"mahalanobis", TrainMetric::kMahalanobis},
      {"cosine", TrainMetric::kCosine},
  };
  return kNames;
}

const Names<Parts>& PartsNames() {
  static const Names<Parts> kNames{{"features-and-face", Parts::kFeaturesAndFace},
                                   {"features", Parts::kFeatures}};
  return kNames;
}

absl::Status CheckOptions(const TrainOptions& options) {
  FS_RETURN_IF_ERROR(CheckRanges(options));
  if (const std::optional<std::string> flag = FindInapplicableFlag(options)) {
    return Error(v1::INVALID_REQUEST, *flag, " does not apply to --method ",
                 GetName(MethodNames(), options.method));
  }
  return absl::OkStatus();
}

}  // namespace facespace
