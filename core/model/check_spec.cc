#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/features/describe.h"
#include "core/model/calibration.h"
#include "core/model/model_file.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// These limits bound the work that a small file can cause.
constexpr int kMaxParts = 64;
constexpr int64_t kMaxWeights = int64_t{kMaxAlignedSidePx} * kMaxAlignedSidePx;
constexpr float kMaxQualityPenalty = 10;

// Small enough that no weight overflows a float.
bool IsBounded(float value) { return std::abs(value) <= 1e12F; }
bool IsPositive(float value) { return value >= 1e-20F && IsBounded(value); }

absl::Status Require(bool condition, std::string_view message) {
  return condition ? absl::OkStatus() : Error(v1::MODEL_INVALID, message);
}

absl::Status CheckMatrix(const Spec::Matrix& matrix, size_t columns) {
  const size_t count = matrix.rows() * columns;
  const bool floats = matrix.codes().empty() && matrix.scales().empty();
  FS_RETURN_IF_ERROR(Require(floats
                                 ? static_cast<size_t>(matrix.values_size()) == count
                                 : matrix.values().empty() && matrix.codes().size() == count &&
                                       static_cast<uint32_t>(matrix.scales_size()) == matrix.rows(),
                             "a matrix is of the wrong size"));
  return Require(std::ranges::all_of(floats ? matrix.values() : matrix.scales(), IsBounded),
                 "a matrix holds a number that is not finite");
}

absl::Status CheckMean(const google::protobuf::RepeatedField<float>& mean, int length) {
  return Require(mean.size() == length && std::ranges::all_of(mean, IsBounded),
                 "a mean is of the wrong size or not finite");
}

absl::Status CheckFaceSpace(const Spec::FaceSpace& space) {
  FS_RETURN_IF_ERROR(CheckDescription(space.description()));
  FS_RETURN_IF_ERROR(Require(space.description().has_pixels(), "a face space is not of pixels"));
  const int length = CountFeatures(space.description());
  FS_RETURN_IF_ERROR(CheckMean(space.mean(), length));
  FS_RETURN_IF_ERROR(CheckMatrix(space.basis(), length));
  return Require(static_cast<uint32_t>(space.eigenvalues_size()) == space.basis().rows() &&
                     space.eigenvalues_size() <= length &&
                     std::ranges::all_of(space.eigenvalues(), IsPositive) &&
                     IsBounded(space.total_variance()) && IsPositive(space.residual_variance()) &&
                     IsPositive(space.prior()),
                 "a face space lacks a positive variance for each direction");
}

// Returns the length of the output of `map`.
absl::StatusOr<int64_t> CheckMap(const Spec::AffineMap& map) {
  FS_RETURN_IF_ERROR(CheckDescription(map.description()));
  const int length = CountFeatures(map.description());
  if (map.has_matrix() || !map.mean().empty()) FS_RETURN_IF_ERROR(CheckMean(map.mean(), length));
  if (!map.has_matrix()) return length;
  FS_RETURN_IF_ERROR(CheckMatrix(map.matrix(), length));
  return map.matrix().rows();
}

// Returns the number of weights of `channel`.
absl::StatusOr<int64_t> CheckChannel(const Spec& spec, const Spec::Channel& channel) {
  const auto spaces = static_cast<uint32_t>(spec.face_spaces_size());
  FS_RETURN_IF_ERROR(Require(IsPositive(channel.weight()), "a channel's weight is not positive"));
  FS_RETURN_IF_ERROR(Require(!channel.has_gate() || (channel.gate() < spaces &&
                                                     !spec.face_spaces(channel.gate()).feature()),
                             "a channel's gate is not a space of whole faces"));
  if (channel.has_coordinates()) {
    const uint32_t space = channel.coordinates().face_space();
    FS_RETURN_IF_ERROR(
        Require(space < spaces, "a channel refers to a face space index that is out of range"));
    return int64_t{spec.face_spaces(space).eigenvalues_size()} - channel.coordinates().first();
  }
  return CheckMap(channel.map());
}

absl::Status CheckFaceTest(const Spec::FaceTest& test) {
  FS_RETURN_IF_ERROR(CheckMap(test.screen()).status());
  FS_RETURN_IF_ERROR(Require(test.screen().matrix().rows() == 1, "the face test is not one row"));
  const auto ordered = [](float typical, float limit) {
    return typical >= 0 && typical < limit && IsPositive(limit);
  };
  return Require(ordered(test.typical_misfit(), test.max_misfit()) &&
                     ordered(test.typical_distance(), test.max_distance()),
                 "the face test's limits are not above its typical values");
}

// Whether every float of `message` and of its submessages is bounded.
bool AreFloatsBounded(const google::protobuf::Message& message) {
  using google::protobuf::FieldDescriptor;
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  std::vector<const FieldDescriptor*> fields;
  reflection.ListFields(message, &fields);
  return std::ranges::all_of(fields, [&](const FieldDescriptor* field) {
    const bool is_float = field->type() == FieldDescriptor::TYPE_FLOAT;
    if (field->type() == FieldDescriptor::TYPE_BOOL) return true;
    if (!field->is_repeated()) {
      return is_float ? IsBounded(reflection.GetFloat(message, field))
                      : AreFloatsBounded(reflection.GetMessage(message, field));
    }
    return std::ranges::all_of(
        std::views::iota(0, reflection.FieldSize(message, field)), [&](int i) {
          return is_float ? IsBounded(reflection.GetRepeatedFloat(message, field, i))
                          : AreFloatsBounded(reflection.GetRepeatedMessage(message, field, i));
        });
  });
}

absl::Status CheckCalibration(const Spec& spec, int64_t weight_count) {
  const v1::MatchCalibration& calibration = spec.calibration();
  FS_RETURN_IF_ERROR(Require(AreFloatsBounded(calibration), "its calibration is not finite"));
  const int64_t value_count = calibration.cohort().centroids_size();
  FS_RETURN_IF_ERROR(Require(
      !calibration.has_cohort() ||
          (SupportsCohort(spec) && value_count % weight_count == 0 &&
           value_count >= Calibration::kNearestCentroidCount * weight_count &&
           value_count <= Calibration::kMaxCentroidCount * weight_count),
      "its cohort needs the cosine metric and 3 to 1,024 centroids of the weights' length"));
  if (!calibration.has_quality()) return absl::OkStatus();
  const v1::QualityModel& quality = calibration.quality();
  FS_RETURN_IF_ERROR(Require(!quality.uses_screen() || spec.has_face_test(),
                             "its quality model needs a face test"));
  const int64_t feature_count =
      quality.uses_screen() ? spec.face_test().screen().mean_size() : weight_count;
  const auto is_valid = [&](const v1::QualityModel::Detector& detector) {
    return detector.direction_size() == feature_count && detector.slope() >= 0;
  };
  return Require(
      SupportsQualityModel(spec) && IsPositive(quality.typical_magnitude()) &&
          IsPositive(quality.max_magnitude()) && quality.magnitude_slope() >= 0 &&
          quality.sharpness_slope() >= 0 && quality.max_penalty() >= 0 &&
          quality.max_penalty() <= kMaxQualityPenalty && quality.detectors_size() <= kMaxParts &&
          std::ranges::all_of(quality.detectors(), is_valid),
      "its quality model has a parameter out of range, or its weights are not unit vectors");
}

absl::Status CheckParts(const Spec& spec) {
  FS_RETURN_IF_ERROR(Require(Spec::Input_IsValid(spec.input()) &&
                                 Spec::Metric_IsValid(spec.metric()) &&
                                 Spec::Reduction_IsValid(spec.reduction()),
                             "its input, metric or reduction is unknown"));
  FS_RETURN_IF_ERROR(Require(spec.channels_size() >= 1 && spec.channels_size() <= kMaxParts &&
                                 spec.face_spaces_size() <= kMaxParts,
                             "it has no channel, or over 64 channels or face spaces"));
  for (const Spec::FaceSpace& space : spec.face_spaces()) FS_RETURN_IF_ERROR(CheckFaceSpace(space));
  FS_RETURN_IF_ERROR(
      Require(std::ranges::is_sorted(spec.face_spaces(), {}, &Spec::FaceSpace::feature),
              "a feature's space comes before a whole face's"));
  FS_RETURN_IF_ERROR(Require(std::ranges::count_if(spec.channels(), HasNetwork) <= 1 &&
                                 !spec.face_test().screen().description().has_network(),
                             "it has a network outside one channel"));
  int64_t weights = 0;
  for (const Spec::Channel& channel : spec.channels()) {
    FS_ASSIGN_OR_RETURN(const int64_t length, CheckChannel(spec, channel));
    weights += length;
    FS_RETURN_IF_ERROR(Require(length > 0 && weights <= kMaxWeights,
                               "a channel has no weights, or the channels have too many"));
  }
  FS_RETURN_IF_ERROR(CheckCalibration(spec, weights));
  return spec.has_face_test() ? CheckFaceTest(spec.face_test()) : absl::OkStatus();
}

}  // namespace

absl::Status CheckSpec(const Spec& spec) {
  const absl::Status status = CheckParts(spec);
  return status.ok() ? status : Annotate(status, "the model is not valid");
}

}  // namespace facespace
