#include "core/train/methods/calibrate.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <set>

#include "core/gallery/neighbor.h"
#include "core/gallery/similarity.h"

namespace facespace {
namespace {

using Person = std::vector<FaceView>;

constexpr double kMaxProductsPerSet = 3e8;

// The fraction of within-person variation that a shared camera and room typically remove.
constexpr double kSettingVarianceFraction = 0.25;

// A model of far fewer people than this serves their own setting, which its folds already measure.
constexpr double kMultiSettingPersonCount = 200;

// With fewer held-out people, they are also compared with the round's training people.
constexpr size_t kMinHeldOutPeople = 30;

// With at least this many weights, cosines between training people resemble those of new people.
constexpr int kMinGeneralizingDimensions = 64;

// Similarities under one model, or under several after removing their offsets.
struct PairScores {
  size_t person_count = 0;
  std::vector<double> impostors;
  std::vector<double> genuine;
  double gain_sum = 0;          // Of comparing impostors with subjects instead of single faces.
  double expected_max_sum = 0;  // Of EstimateMaxOfNormals over those subjects.
};

// Returns as many people as can be compared pairwise at a bounded cost, with evenly sampled faces.
std::vector<Person> SelectPeople(const Calibration& calibration, const LabelledWeights& set) {
  std::map<int, std::vector<size_t>> faces_by_person;
  for (size_t i = 0; i < set.people.size(); ++i) faces_by_person[set.people[i]].push_back(i);
  const double max_face_count =
      std::max(std::sqrt(kMaxProductsPerSet / (set.GetDimensions() + 256.0)), 60.0);
  std::vector<Person> people;
  size_t face_count = 0;
  for (const auto& [label, faces] : faces_by_person) {
    if (static_cast<double>(face_count) >= max_face_count) break;
    const size_t count = std::min(faces.size(), kMaxPooledFaces);
    Person& person = people.emplace_back();
    for (size_t i = 0; i < count; ++i) {
      person.push_back(ViewProbe(calibration, set.GetFace(faces[i * faces.size() / count])));
    }
    face_count += count;
  }
  return people;
}

// Compares every face of `people` with `subject`, who may be one of them.
void AddPairs(const Calibration& calibration, std::span<const Person> people, const Person& subject,
              double offset, PairScores& scores) {
  const Metric metric = calibration.matching().metric;
  const bool by_span = calibration.matching().reduction == Reduction::kSubspace;
  std::vector<SpanBasis> spans;  // Of each face, then of all faces.
  if (by_span) {
    std::vector<std::span<const float>> faces;
    for (const FaceView& face : subject)
      spans.emplace_back(std::span(&faces.emplace_back(face.weights), 1));
    spans.emplace_back(faces);
  }
  const auto measure = [&](const FaceView& probe, size_t face) {
    return by_span ? spans[face].DistanceTo(metric, probe.weights)
                   : Distance(metric, probe.weights, subject[face].weights);
  };
  for (const Person& person : people) {
    const bool is_genuine = &person == &subject;
    for (const FaceView& probe : person) {
      double sum = 0;
      float nearest = HUGE_VALF;
      size_t count = 0;
      for (size_t face = 0; face < subject.size(); ++face) {
        if (std::ranges::equal(probe.weights, subject[face].weights)) continue;  // A copy.
        const float distance = measure(probe, face);
        const double similarity = ComputeSimilarity(metric, distance) -
                                  (probe.cohort_bias + subject[face].cohort_bias) / 2;
        (is_genuine ? scores.genuine : scores.impostors).push_back(offset + similarity);
        sum += similarity;
        nearest = std::min(nearest, distance);
        ++count;
      }
      if (is_genuine || count < subject.size()) continue;
      if (by_span) nearest = measure(probe, count);
      scores.gain_sum += ComputeSimilarity(metric, nearest) +
                         MeasureNeighbor(calibration, probe, subject, nearest).GetCorrection() -
                         sum / static_cast<double>(count);
      scores.expected_max_sum += EstimateMaxOfNormals(count);
    }
  }
}

void AddFold(Matching matching, const CalibrationFold& fold, double offset, PairScores& scores) {
  matching.dimensions = static_cast<int>(fold.held_out.GetDimensions());
  v1::MatchCalibration parameters;
  if (fold.cohort) *parameters.mutable_cohort() = *fold.cohort;
  const Calibration calibration(matching, std::move(parameters));
  const std::vector<Person> people = SelectPeople(calibration, fold.held_out);
  scores.person_count += people.size();
  for (const Person& subject : people) AddPairs(calibration, people, subject, offset, scores);
  if (people.size() >= kMinHeldOutPeople) return;
  for (const Person& subject : SelectPeople(calibration, fold.seen)) {
    AddPairs(calibration, people, subject, offset, scores);
  }
}

struct Moments {
  double mean = 0;
  double deviation = 0;
};

Moments ComputeMoments(std::span<const double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double squares = 0;
  for (const double value : values) squares += (value - mean) * (value - mean);
  return {mean, std::sqrt(squares / count)};
}

// Returns the value that `fraction` of `values` exceed. `values` is not empty.
double FindUpperQuantile(std::vector<double>& values, double fraction) {
  const auto rank = static_cast<ptrdiff_t>(fraction * static_cast<double>(values.size()));
  std::ranges::nth_element(values, values.begin() + rank, std::greater());
  return values[rank];
}

// Returns the median similarity of arbitrary pairs, which tracks the scale of non-cosine weights.
double MeasureSimilarityOffset(const Matching& matching, const LabelledWeights& set) {
  if (matching.metric == Metric::kCosine) return 0;
  std::vector<FaceView> faces;
  for (const Person& person : SelectPeople({matching, {}}, set)) faces.append_range(person);
  std::vector<double> values;
  for (size_t i = 0; i < faces.size(); ++i) {
    const FaceView& other = faces[(i + faces.size() / 2) % faces.size()];
    values.push_back(ComputeSimilarity(matching.metric,
                                       Distance(matching.metric, faces[i].weights, other.weights)));
  }
  return values.empty() ? 0 : FindUpperQuantile(values, 0.5);
}

// Removes kSettingVarianceFraction of the genuine squared distance from the impostor one. The
// cosine distance is already a squared distance.
double EstimateSettingShift(Metric metric, double impostor, double genuine) {
  const double power = metric == Metric::kCosine ? 1 : 2;
  const double distance = ConvertToDistance(metric, impostor);
  const double ratio =
      std::min(std::pow(ConvertToDistance(metric, genuine) / distance, power), 1.0);
  const double shifted = distance * std::pow(1 - kSettingVarianceFraction * ratio, 1 / power);
  return ComputeSimilarity(metric, static_cast<float>(shifted)) - impostor;
}

// Blends an estimate from the standard deviation, for few people, with one from the tail, for many.
double EstimateImpostorScale(Metric metric, PairScores& scores, double median) {
  constexpr double kDeviationPerScale = 0.4633;  // sqrt(1 - pi / 4)
  const auto people = static_cast<double>(scores.person_count);
  const double tail = std::clamp(20.0 / static_cast<double>(scores.impostors.size()), 1e-3, 0.1);
  const double by_tail = (FindUpperQuantile(scores.impostors, tail) - median) /
                         (std::sqrt(-std::log(tail)) - kMedianImpostorScore);
  const double by_deviation = ComputeMoments(scores.impostors).deviation / kDeviationPerScale;
  const double scale = std::max(std::lerp(by_deviation, by_tail, people / (people + 10)), 0.02);
  if (metric != Metric::kCosine) return scale * (1 + 1 / std::sqrt(people));
  // A few people may be dissimilar by chance, so the scale is raised towards a prior.
  const double prior = 0.33 + 0.7 / people;
  const double inflated = scale * (1 + 1.5 / (people + 8));
  return std::lerp(inflated, std::max(inflated, prior), std::min(16 / (people * people), 1.0));
}

}  // namespace

v1::MatchCalibration CalibrateMatching(const Matching& matching,
                                       std::span<const CalibrationFold> folds,
                                       const LabelledWeights& training) {
  PairScores scores;
  const double offset = MeasureSimilarityOffset(matching, training);
  for (const CalibrationFold& fold : folds) {
    const bool has_own_model = !fold.seen.people.empty();
    AddFold(matching, fold,
            has_own_model ? offset - MeasureSimilarityOffset(matching, fold.seen) : 0, scores);
  }
  bool is_reliable = !scores.impostors.empty();
  if (!is_reliable) {
    scores = {};
    AddFold(matching, {training, {}}, 0, scores);
    is_reliable = scores.person_count > 1 && matching.metric == Metric::kCosine &&
                  matching.dimensions >= kMinGeneralizingDimensions;
  }
  // Training has separated these people, so new impostors may score as high as genuine pairs.
  if (!is_reliable) scores.impostors.append_range(scores.genuine);
  v1::MatchCalibration calibration;
  if (scores.impostors.empty()) return calibration;

  double median = FindUpperQuantile(scores.impostors, 0.5);
  const double scale = EstimateImpostorScale(matching.metric, scores, median);
  // Centring on the mean of a few people makes their cosines negative.
  if (matching.metric == Metric::kCosine) median = std::max(median, 0.0);
  if (scores.genuine.empty()) scores.genuine = {median + scale, median + 3 * scale};
  const Moments genuine = ComputeMoments(scores.genuine);
  const auto people =
      static_cast<double>(std::set(training.people.begin(), training.people.end()).size());
  const double shift = is_reliable ? EstimateSettingShift(matching.metric, median, genuine.mean) *
                                         people / (people + kMultiSettingPersonCount)
                                   : EstimateSettingShift(matching.metric, median, median);
  calibration.set_impostor_origin(static_cast<float>(median - kMedianImpostorScore * scale));
  calibration.set_impostor_scale(static_cast<float>(scale));
  calibration.set_setting_shift(static_cast<float>(shift));
  calibration.set_face_count_gain(static_cast<float>(
      scores.expected_max_sum > 0 ? std::max(scores.gain_sum / scores.expected_max_sum, 0.0)
                                  : scale / 3));
  calibration.set_genuine_mean(static_cast<float>(genuine.mean));
  calibration.set_genuine_deviation(static_cast<float>(genuine.deviation));
  return calibration;
}

}  // namespace facespace
