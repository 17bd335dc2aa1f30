#include <cmath>
#include <numbers>
#include <opencv2/core.hpp>

#include "core/image/mat.h"
#include "core/subspace/pca.h"
#include "core/tools/experiments/experiments.h"
#include "core/tools/experiments/synthetic_dataset.h"
#include "proto/errors.h"

namespace facespace {
namespace {

Matrix ToPixelMatrix(std::span<const SyntheticSample> samples) {
  Matrix rows(samples.size(), samples[0].crop.image.pixels.size());
  for (size_t i = 0; i < samples.size(); ++i)
    std::ranges::copy(samples[i].crop.image.pixels, rows.row(i).data());
  return rows;
}

double ComputeCorrelation(Eigen::ArrayXd first, Eigen::ArrayXd second) {
  first -= first.mean();
  second -= second.mean();
  return (first * second).sum() / std::sqrt(first.square().sum() * second.square().sum());
}

}  // namespace

ExperimentResult CompareGramWithSvd(const ExperimentOptions& options) {
  constexpr int kComparedComponents = 20;
  Matrix pixels = ToPixelMatrix(RenderGallery(options.seed));
  const Pca pca = FitPca(pixels, {kComparedComponents});

  cv::Mat centred, mean, singular_values, left, right;
  cv::Mat(pixels.rows(), pixels.cols(), CV_32F, pixels.data()).convertTo(centred, CV_64F);
  cv::reduce(centred, mean, 0, cv::REDUCE_AVG);
  cv::SVD::compute(centred - cv::repeat(mean, centred.rows, 1), singular_values, left, right);
  double max_value_error = 0;
  double max_vector_error = 0;
  for (int i = 0; i < kComparedComponents; ++i) {
    const double variance = std::pow(singular_values.at<double>(i), 2) / centred.rows;
    max_value_error =
        std::max(max_value_error, std::abs(pca.variances[i] - variance) / pca.variances[0]);
    for (int j = 0; j < centred.cols; ++j) {
      max_vector_error = std::max(
          max_vector_error, std::abs(std::abs(pca.axes(i, j)) - std::abs(right.at<double>(i, j))));
    }
  }
  return ExperimentTable{Cat("The Gram matrix of ", centred.rows,
                             " images against an SVD of their ", centred.cols, " pixels"),
                         {"largest gap"},
                         -1,
                         {{"eigenvalues, over the largest", {max_value_error}},
                          {"eigenfaces, kept as floats", {max_vector_error}}}};
}

ExperimentResult CompareLightingWithIdentity(const ExperimentOptions& options) {
  const std::vector<RenderParams> shots = {{.bare = true},
                                           {.light_azimuth_deg = 45, .bare = true},
                                           {.light_elevation_deg = 45, .bare = true}};
  const std::vector<SyntheticSample> samples = RenderSamples(options.seed, shots, 1);
  const auto distance = [&](int first, int second) {
    return cv::norm(View(samples[first].crop.image), View(samples[second].crop.image)) / 255;
  };
  double lighting_distance_sum = 0;
  double people = 0;
  for (int person = 0; person < kSyntheticPeople; ++person) {
    lighting_distance_sum +=
        distance(3 * person, 3 * person + 1) + distance(3 * person, 3 * person + 2);
    for (int other = 0; other < kSyntheticPeople; ++other)
      people += distance(3 * person, 3 * other);
  }
  return ExperimentTable{
      "Mean distance between two images, with pixels from 0 to 1",
      {"distance"},
      2,
      {{"one person, light moved 45 deg", {lighting_distance_sum / (2 * kSyntheticPeople)}},
       {"two people, one light", {people / (kSyntheticPeople * (kSyntheticPeople - 1))}}}};
}

ExperimentResult AnalyzeLeadingComponents(const ExperimentOptions& options) {
  const std::vector<SyntheticSample> samples = RenderSamples(options.seed, MakeLightGrid(0, 60), 1);
  FS_ASSIGN_OR_RETURN(const auto model,
                      TrainOnSamples(samples, {.method = Method::kEigenfaces, .components = 8}));
  const FaceSpace& space = model->face_spaces()[0];
  Eigen::ArrayXXd weights(samples.size(), space.components());
  Eigen::ArrayXd light_x(samples.size());
  Eigen::ArrayXd light_y(samples.size());
  for (size_t i = 0; i < samples.size(); ++i) {
    const std::vector<float> projected = model->Project(samples[i].crop).weights;
    for (int j = 0; j < space.components(); ++j) weights(i, j) = projected[j];
    const double elevation = samples[i].shot.light_elevation_deg * std::numbers::pi / 180;
    light_x[i] =
        std::sin(samples[i].shot.light_azimuth_deg * std::numbers::pi / 180) * std::cos(elevation);
    light_y[i] = std::sin(elevation);
  }
  ExperimentTable table{
      "What the leading components follow when training spans all lights: their share of the\n"
      "   variance, the share of that between people, and their correlation with the light",
      {"variance", "identity", "light x", "light y"},
      2};
  const Eigen::Index images_per_person = weights.rows() / kSyntheticPeople;
  for (int i = 0; i < space.components(); ++i) {
    double between = 0;
    for (int person = 0; person < kSyntheticPeople; ++person) {
      between +=
          std::pow(weights.col(i).segment(person * images_per_person, images_per_person).mean(),
                   2) /
          kSyntheticPeople;
    }
    table.rows.push_back(
        {Cat("component ", i + 1),
         {space.eigenvalues[i] / space.total_variance, between / space.eigenvalues[i],
          std::abs(ComputeCorrelation(weights.col(i), light_x)),
          std::abs(ComputeCorrelation(weights.col(i), light_y))}});
  }
  return table;
}

}  // namespace facespace
