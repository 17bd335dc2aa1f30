#include "core/train/methods/cohort.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "core/model/calibration.h"
#include "core/subspace/matrix.h"

namespace facespace {
namespace {

// So that no centroid shows one person.
constexpr int kMinPeoplePerCentroid = 5;
constexpr int kTargetPeoplePerCentroid = 8;
constexpr int kDefaultCentroidCount = 256;
constexpr int kClusteringRoundCount = 12;

// Every face is near some centroids by chance, which raises the mean bias. The difference from that
// mean therefore understates what the members of a tight group share.
constexpr float kBiasGain = 1.3F;

constexpr int kBiasFoldCount = 10;
constexpr double kMinBiasQuantile = 0.02;

Matrix SelectOneFacePerPerson(const LabelledWeights& faces) {
  std::set<int> people;
  Matrix points(faces.people.size(), faces.GetDimensions());
  for (size_t i = 0; i < faces.people.size(); ++i) {
    if (!people.insert(faces.people[i]).second) continue;
    points.row(std::ssize(people) - 1) =
        RowVector::Map(faces.GetFace(i).data(), points.cols()).normalized();
  }
  return points.topRows(std::ssize(people));
}

// Spherical k-means. Returns the unnormalised means, whose length measures a cluster's tightness.
// Clusters that are too small are dissolved after each round.
Matrix ComputeCentroids(const Matrix& points, Eigen::Index count) {
  Matrix centroids(count, points.cols());
  for (Eigen::Index i = 0; i < count; ++i) centroids.row(i) = points.row(i * points.rows() / count);
  for (int round = 0; round < kClusteringRoundCount && centroids.rows() > 0; ++round) {
    for (auto centroid : centroids.rowwise()) centroid.normalize();
    const Matrix products = points * centroids.transpose();
    Matrix sums = Matrix::Zero(centroids.rows(), points.cols());
    std::vector<int> sizes(centroids.rows());
    for (Eigen::Index i = 0; i < points.rows(); ++i) {
      Eigen::Index nearest = 0;
      products.row(i).maxCoeff(&nearest);
      sums.row(nearest) += points.row(i);
      ++sizes[nearest];
    }
    Eigen::Index kept_count = 0;
    for (Eigen::Index i = 0; i < sums.rows(); ++i) {
      if (sizes[i] >= kMinPeoplePerCentroid) centroids.row(kept_count++) = sums.row(i) / sizes[i];
    }
    centroids.conservativeResize(kept_count, Eigen::NoChange);
  }
  return centroids;
}

}  // namespace

void AddCentroids(const LabelledWeights& faces, int max_count, v1::Cohort& cohort) {
  const Matrix points = SelectOneFacePerPerson(faces);
  const Matrix centroids = ComputeCentroids(
      points, std::min<Eigen::Index>(max_count, points.rows() / kTargetPeoplePerCentroid));
  if (centroids.size() == 0) return;
  auto& values = *cohort.mutable_centroids();
  values.Add(centroids.data(), centroids.data() + centroids.size());
  const Eigen::Index excess = values.size() - Calibration::kMaxCentroidCount * points.cols();
  if (excess > 0) values.erase(values.begin(), values.begin() + excess);
}

std::optional<v1::Cohort> FitCohort(const LabelledWeights& faces, const v1::Cohort& base) {
  const auto dimensions = static_cast<int>(faces.GetDimensions());
  const auto is_usable = [&](const v1::Cohort& cohort) {
    return dimensions > 0 &&
           cohort.centroids_size() >= Calibration::kNearestCentroidCount * dimensions;
  };
  // A face is close to the centroid that it is part of, so biases are measured on held-out people.
  std::vector<float> biases;
  constexpr size_t kEnoughBiases = 500;
  for (int index = 0; index < kBiasFoldCount && biases.size() < kEnoughBiases; ++index) {
    const CalibrationFold fold = SplitFaces(faces, index, kBiasFoldCount);
    v1::MatchCalibration parameters;
    *parameters.mutable_cohort()->mutable_centroids() = base.centroids();
    parameters.mutable_cohort()->set_min_bias(-1);
    parameters.mutable_cohort()->set_gain(1);
    AddCentroids(fold.seen, kDefaultCentroidCount, *parameters.mutable_cohort());
    if (!is_usable(parameters.cohort())) return std::nullopt;
    const Calibration calibration({dimensions, Metric::kCosine}, std::move(parameters));
    for (size_t i = 0; i < fold.held_out.people.size(); ++i) {
      biases.push_back(calibration.ComputeCohortBias(fold.held_out.GetFace(i)));
    }
  }
  v1::Cohort cohort = base;
  AddCentroids(faces, kDefaultCentroidCount, cohort);
  if (biases.empty() || !is_usable(cohort)) return std::nullopt;
  std::ranges::sort(biases);
  cohort.set_gain(kBiasGain);
  cohort.set_mean_bias(std::reduce(biases.begin(), biases.end()) / biases.size());
  cohort.set_min_bias(biases[static_cast<size_t>(kMinBiasQuantile * biases.size())]);
  return cohort;
}

CalibrationFold SplitFaces(const LabelledWeights& faces, int fold, int fold_count) {
  CalibrationFold split;
  for (size_t i = 0; i < faces.people.size(); ++i) {
    LabelledWeights& part = faces.people[i] % fold_count == fold ? split.held_out : split.seen;
    part.weights.append_range(faces.GetFace(i));
    part.people.push_back(faces.people[i]);
  }
  return split;
}

}  // namespace facespace
