#include "core/gallery/outlier.h"

#include <algorithm>
#include <ranges>

#include "core/gallery/match_decider.h"
#include "core/gallery/similarity.h"

namespace facespace {
namespace {

constexpr size_t kMaxSampledFaces = 10;

// The coefficients of the equation in IsOutlier.
constexpr double kSpreadWeight = 0.7;
constexpr double kFixedMargin = 0.28;
constexpr double kSmallSampleMargin = 0.41;
constexpr double kGenuineDeviations = 2.3;
constexpr double kMaxLimitInScales = 2.05;

}  // namespace

SubjectSample::SubjectSample(const Gallery& gallery, SubjectId subject, FaceId excluded_face)
    : calibration_(gallery.decider().calibration()) {
  const Index& index = gallery.GetIndexOf(subject);
  for (const FaceRow& row : index.GetFaces(subject) | std::views::reverse) {
    if (faces_.size() == kMaxSampledFaces) break;
    if (row.face != excluded_face) faces_.push_back(ViewEnrolledFace(calibration_, index, row));
  }
}

double SubjectSample::MeasureSimilarity(const FaceView& first, const FaceView& second) const {
  const Matching& matching = calibration_.matching();
  return ComputeSimilarity(matching.metric, MeasurePair(matching, first.weights, second.weights)) -
         (first.cohort_bias + second.cohort_bias) / 2;
}

double SubjectSample::MeasureMeanSimilarity(const FaceView& face) const {
  double sum = 0;
  for (const FaceView& other : faces_) sum += MeasureSimilarity(other, face);
  return sum / static_cast<double>(faces_.size());
}

double SubjectSample::MeasureMedianPairSimilarity() const {
  std::vector<double> values;
  for (size_t i = 0; i < faces_.size(); ++i) {
    for (size_t j = 0; j < i; ++j) values.push_back(MeasureSimilarity(faces_[i], faces_[j]));
  }
  if (values.empty()) return 0;
  const auto median = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, median);
  return *median;
}

// With similarities measured from the impostor median, k faces and the model's genuine mean g:
//   spread = ((k - 1) * median pair similarity + g) / k
//   limit = kSpreadWeight * spread - (kFixedMargin + kSmallSampleMargin / k) * g
// The limit is at least g - kGenuineDeviations * genuine_deviation, which few genuine pairs of any
// subject fall below. It is at most the similarity that 1 impostor in 4,000 reaches.
bool SubjectSample::IsOutlier(const FaceView& face) const {
  const v1::MatchCalibration& parameters = calibration_.parameters();
  if (empty() || !(parameters.impostor_scale() > 0)) return false;
  const double impostor_median =
      parameters.impostor_origin() + kMedianImpostorScore * parameters.impostor_scale();
  const double similarity = MeasureMeanSimilarity(face) - impostor_median;
  if (similarity >= kMaxLimitInScales * parameters.impostor_scale()) return false;
  const double genuine = parameters.genuine_mean() - impostor_median;
  const auto count = static_cast<double>(faces_.size());
  const double spread =
      ((count - 1) * (MeasureMedianPairSimilarity() - impostor_median) + genuine) / count;
  return similarity <
         std::max(kSpreadWeight * spread - (kFixedMargin + kSmallSampleMargin / count) * genuine,
                  genuine - kGenuineDeviations * parameters.genuine_deviation());
}

}  // namespace facespace
