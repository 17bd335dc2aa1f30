#include "core/train/methods/network_model.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>
#include <vector>

#include "core/features/network_descriptor.h"
#include "core/inference/onnx_import.h"
#include "core/model/inherit_calibration.h"
#include "core/train/methods/fit.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// The mean positions of our eye centres, nose base and mouth corners in 112x112 images of LFW that
// YuNet's landmarks align to ArcFace's template (Deng et al. 2019).
constexpr Point kArcFaceAlignment[] = {
    {38.06F, 53.78F}, {73.15F, 53.78F}, {55.69F, 80.49F}, {40.24F, 90.76F}, {71.06F, 90.74F}};
constexpr float kArcFaceSidePx = 112;

constexpr size_t kMaxRangeImages = 400;
constexpr size_t kMaxTrialImages = 60;

// A range ends this many standard deviations beyond the mean of the images' extremes.
constexpr float kRangeDeviations = 3.5F;

constexpr double kMinInt8Cosine = 0.98;

struct InputScaling {
  float mean;
  float divisor;
};

// Returns one unit row per image.
absl::StatusOr<Matrix> EmbedSet(const Description& description, const TrainingSet& set) {
  const Samples samples = DescribeSet(set, description);
  Matrix points(samples.count, samples.length);
  FS_RETURN_IF_ERROR(samples.read(0, 1, points));
  for (auto point : points.rowwise()) point.normalize();
  return points;
}

// Returns how many impostor deviations the mean genuine cosine lies above the mean impostor one, or
// 0 without both kinds of pair.
double MeasureSeparation(const Matrix& points, const Groups& people) {
  std::vector<double> cosines[2];
  for (Eigen::Index i = 0; i < points.rows(); ++i) {
    for (Eigen::Index j = 0; j < i; ++j) {
      cosines[people.of[i] == people.of[j] ? 1 : 0].push_back(points.row(i).dot(points.row(j)));
    }
  }
  if (cosines[0].empty() || cosines[1].empty()) return 0;
  const auto impostors = Eigen::ArrayXd::Map(cosines[0].data(), cosines[0].size());
  const auto genuine = Eigen::ArrayXd::Map(cosines[1].data(), cosines[1].size());
  return (genuine.mean() - impostors.mean()) /
         std::sqrt((impostors - impostors.mean()).square().mean() + 1e-8);
}

// Sets the first of `candidates`, unless another separates the people clearly better.
absl::Status ChooseInputScaling(std::span<const InputScaling> candidates, const TrainingSet& sample,
                                Description& description) {
  constexpr double kMinGain = 1.5;
  const auto apply = [&](const InputScaling& scaling) {
    description.mutable_network()->set_input_mean(scaling.mean);
    description.mutable_network()->set_input_scale(1 / scaling.divisor);
  };
  InputScaling best = candidates[0];
  double required_separation = -1;
  for (const InputScaling& scaling :
       candidates.first(candidates.size() > 1 ? candidates.size() : 0)) {
    apply(scaling);
    FS_ASSIGN_OR_RETURN(const Matrix points, EmbedSet(description, sample));
    const double separation = std::max(MeasureSeparation(points, GroupBy(sample)), 1.0);
    if (separation <= required_separation) continue;
    best = scaling;
    required_separation = kMinGain * separation;
  }
  apply(best);
  return absl::OkStatus();
}

// Each number is a statistic over all images, and shows none of them.
absl::Status AddRanges(const TrainingSet& set, const Progress& progress, Description& description) {
  const NetworkDescriptor descriptor(description.region(), description.network());
  FS_RETURN_IF_ERROR(descriptor.CheckSettings());
  std::vector<std::vector<inference::TensorRanges>> images(set.size());
  FS_RETURN_IF_ERROR(ForEachCrop(set, 0, 1, set.size(), [&](size_t i, const Crop& crop) {
    images[i] = descriptor.network().MeasureRanges(descriptor.Align(crop));
    if (progress) progress("Measuring the network", i, set.size());
  }));
  for (size_t tensor = 0; tensor < images[0].size(); ++tensor) {
    Description::Network::ChannelRanges& ranges = *description.mutable_network()->add_ranges();
    for (size_t channel = 0; channel < images[0][tensor].size(); ++channel) {
      Eigen::ArrayX3f values(images.size(), 3);
      for (size_t i = 0; i < images.size(); ++i) {
        const auto [minimum, mean, maximum] = images[i][tensor][channel];
        values.row(i) << minimum, mean, maximum;
      }
      const Eigen::Array<float, 1, 3> means = values.colwise().mean();
      const Eigen::Array<float, 1, 3> margins =
          kRangeDeviations * (values.rowwise() - means).square().colwise().mean().sqrt();
      ranges.add_minimums(means[0] - margins[0]);
      ranges.add_means(means[1]);
      ranges.add_maximums(means[2] + margins[2]);
    }
  }
  return absl::OkStatus();
}

// `has_own_scaling` is set if the network's first operation scales the image.
absl::StatusOr<Description> MakeNetworkDescription(std::string onnx, bool& has_own_scaling) {
  FS_ASSIGN_OR_RETURN(const inference::Graph graph, inference::ImportOnnx(onnx));
  has_own_scaling = graph.layers.front().activation.scales[0] != 1;
  const Size size{graph.input_shape().width, graph.input_shape().height};
  Description description;
  *description.mutable_region() = MakeRegion({}, size);
  Description::Network& network = *description.mutable_network();
  network.set_onnx(std::move(onnx));
  network.set_embedding_size(graph.output_size());
  // A narrower input, such as 96x112, omits the sides.
  const float scale = size.height / kArcFaceSidePx;
  for (const Point point : kArcFaceAlignment) {
    network.add_alignment(point.x * scale + (size.width - size.height) / 2.0F);
    network.add_alignment(point.y * scale);
  }
  FS_RETURN_IF_ERROR(MakeDescriptor(description)->CheckSettings());
  return description;
}

}  // namespace

absl::StatusOr<NetworkSpec> MakeNetworkSpec(std::string onnx, const NetworkOptions& options,
                                            const TrainingSet& set, const Progress& progress) {
  bool has_own_scaling = false;
  FS_ASSIGN_OR_RETURN(Description description,
                      MakeNetworkDescription(std::move(onnx), has_own_scaling));
  description.mutable_network()->set_bgr(options.is_bgr);
  std::vector<InputScaling> scalings{{127.5F, 127.5F}, {0, 255}, {0, 1}};
  if (has_own_scaling) std::ranges::reverse(scalings);
  if (options.input_mean || options.input_divisor) {
    scalings = {{options.input_mean.value_or(0), options.input_divisor.value_or(1)}};
  }
  const TrainingSet sample = SamplePeople(set, kMaxTrialImages, 3);
  FS_RETURN_IF_ERROR(ChooseInputScaling(scalings, sample, description));
  FS_ASSIGN_OR_RETURN(const Matrix exact, EmbedSet(description, sample));
  if (exact.rows() > 1 && (exact.rowwise() - exact.row(0)).norm() < 1e-4F) {
    return Error(v1::MODEL_UNSUITABLE, "the network gives every face the same embedding");
  }

  FS_RETURN_IF_ERROR(AddRanges(SampleImages(set, kMaxRangeImages), progress, description));
  FS_ASSIGN_OR_RETURN(const Matrix quantized, EmbedSet(description, sample));
  NetworkSpec result{ReadStockFaceTest(), exact.cwiseProduct(quantized).sum() / exact.rows()};
  // Only the differences between faces identify them, so the error is judged against their spread.
  const double spread = (exact.rowwise() - exact.colwise().mean()).squaredNorm() / exact.rows();
  if (!(1 - result.int8_cosine <= (1 - kMinInt8Cosine) * spread)) {
    description.mutable_network()->clear_ranges();
  }

  Spec& spec = result.spec;
  spec.set_method("network");
  spec.set_network_name(options.name);
  spec.set_input(Spec::PHOTO);
  spec.set_metric(Spec::COSINE);
  spec.set_training_images(set.size());
  spec.set_training_people(GroupBy(set).count());
  Spec::Channel& channel = *spec.add_channels();
  channel.set_unit_norm(true);
  channel.set_weight(1);
  *channel.mutable_map() = PackMap(description, RowVector::Zero(exact.cols()),
                                   Matrix::Identity(exact.cols(), exact.cols()), Precision::kByte);
  return result;
}

}  // namespace facespace
