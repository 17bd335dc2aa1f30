#include "core/features/network_descriptor.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>
#include <ranges>
#include <utility>

#include "core/base/parallel.h"
#include "core/inference/onnx_import.h"
#include "core/locate/find_faces.h"
#include "core/locate/similarity_transform.h"
#include "proto/errors.h"

namespace facespace {
namespace {

using NetworkSettings = Description::Network;

std::vector<inference::TensorRanges> UnpackRanges(const NetworkSettings& settings) {
  std::vector<inference::TensorRanges> tensors;
  for (const NetworkSettings::ChannelRanges& ranges : settings.ranges()) {
    inference::TensorRanges& channels = tensors.emplace_back();
    for (int i = 0; i < ranges.means_size(); ++i) {
      channels.push_back({ranges.minimums(i), ranges.means(i), ranges.maximums(i)});
    }
  }
  return tensors;
}

absl::StatusOr<std::unique_ptr<const inference::Network>> LoadNetwork(
    Size size, const NetworkSettings& settings) {
  FS_RETURN_IF_ERROR(NetworkDescriptor::CheckFields(settings));
  FS_ASSIGN_OR_RETURN(inference::Graph graph, inference::ImportOnnx(settings.onnx()));
  if (graph.input_shape() != inference::Shape{size.height, size.width, 3} ||
      std::cmp_not_equal(graph.output_size(), settings.embedding_size())) {
    return Error(v1::MODEL_INVALID, "the network's sizes differ from `region` or `embedding_size`");
  }
  inference::Activation& input = graph.layers.front().activation;
  for (auto [scale, bias] : std::views::zip(input.scales, input.biases)) {
    scale *= settings.input_scale();
    bias -= scale * settings.input_mean();
  }
  return inference::Network::Create(std::move(graph), UnpackRanges(settings));
}

}  // namespace

absl::Status NetworkDescriptor::CheckFields(const NetworkSettings& settings) {
  const auto is_bounded = [](float value) { return std::abs(value) < 1e12F; };
  const auto has_valid_ranges = [&](const NetworkSettings::ChannelRanges& ranges) {
    return std::ranges::all_of(std::array{&ranges.minimums(), &ranges.means(), &ranges.maximums()},
                               [&](const auto* field) {
                                 return field->size() == ranges.means_size() &&
                                        std::ranges::all_of(*field, is_bounded);
                               });
  };
  if (settings.embedding_size() < 1 || settings.embedding_size() > kMaxEmbeddingSize) {
    return Error(v1::MODEL_INVALID, "the network gives ", settings.embedding_size(),
                 " numbers, and the limit is ", kMaxEmbeddingSize);
  }
  const auto& alignment = settings.alignment();
  const auto is_near_input = [](float value) { return std::abs(value) <= 2 * kMaxAlignedSidePx; };
  if (alignment.size() != 10 || !std::ranges::all_of(alignment, is_near_input) ||
      !(alignment[2] - alignment[0] >= 1)) {
    return Error(v1::MODEL_INVALID, "a network's `alignment` is not two eyes, a nose and a mouth");
  }
  if (!is_bounded(settings.input_mean()) || !is_bounded(settings.input_scale()) ||
      !std::ranges::all_of(settings.ranges(), has_valid_ranges)) {
    return Error(v1::MODEL_INVALID, "a network's input scaling or `ranges` are not finite");
  }
  return absl::OkStatus();
}

NetworkDescriptor::NetworkDescriptor(const Region& region, const NetworkSettings& settings)
    : size_(GetRegionSize(region)),
      is_bgr_(settings.bgr()),
      embedding_size_(settings.embedding_size()),
      network_(LoadNetwork(size_, settings)) {
  for (size_t i = 0; network_.ok() && i < alignment_.size(); ++i) {
    alignment_[i] = {settings.alignment(2 * i), settings.alignment(2 * i + 1)};
  }
}

std::vector<uint8_t> NetworkDescriptor::Align(const Crop& crop) const {
  if (!crop.landmarks) return Align(EnsureLandmarks(crop));
  const Landmarks& landmarks = *crop.landmarks;
  // An aligned image may be far larger than the input, and this step removes the aliasing.
  if (Size{crop.image.width, crop.image.height} != kCropSize) {
    return Align(CropPhoto(crop, landmarks));
  }
  const auto [left_eye, right_eye] = GetEyeCentres(landmarks);
  const SimilarityTransform to_crop = SimilarityTransform::Fit(
      alignment_, std::array{left_eye, right_eye, landmarks[4], landmarks[5], landmarks[6]});
  const auto [a, b] = std::pair(to_crop.factor.real(), to_crop.factor.imag());
  const cv::Matx23f matrix(a, -b, to_crop.shift.real(), b, a, to_crop.shift.imag());

  std::vector<uint8_t> source = GetRgbPixels(crop);
  std::vector<uint8_t> pixels(3 * size_.width * size_.height);
  const cv::Mat aligned(size_.height, size_.width, CV_8UC3, pixels.data());
  cv::warpAffine(cv::Mat(kCropSize.height, kCropSize.width, CV_8UC3, source.data()), aligned,
                 matrix, aligned.size(), cv::INTER_LINEAR | cv::WARP_INVERSE_MAP,
                 cv::BORDER_REPLICATE);
  if (is_bgr_) cv::cvtColor(aligned, aligned, cv::COLOR_RGB2BGR);
  return pixels;
}

std::vector<FeatureVector> NetworkDescriptor::Describe(std::span<const Crop* const> crops) const {
  std::vector<FeatureVector> features(crops.size());
  ParallelFor(crops.size(), [&](size_t i) {
    std::vector<float> embedding = network().Run(Align(*crops[i]));
    // A user's network may overflow on an unusual image. Zeros match nobody.
    if (!std::ranges::all_of(embedding, [](float value) { return std::abs(value) < 1e12F; })) {
      std::ranges::fill(embedding, 0);
    }
    features[i] = std::move(embedding);
  });
  return features;
}

}  // namespace facespace
