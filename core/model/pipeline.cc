#include "core/model/pipeline.h"

#include <google/protobuf/util/message_differencer.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/locate/find_faces.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// Multiplies the face score if no face was detected. Below 0.5, so the crop is then never a face.
constexpr float kNoDetectionScoreFactor = 0.4F;

// A logistic function of `value` that is 0.98 at `typical` and 0.5 at `limit`.
float ComputeLogisticScore(float value, float typical, float limit) {
  return 1 / (1 + std::exp(std::min(4 * (value - limit) / (limit - typical), 80.0F)));
}

void ApplyProjector(const Projector& projector, const FeatureVector& features,
                    std::span<float> out) {
  std::visit([&](const auto& values) { projector.Apply(std::span(values), out); }, features);
}

}  // namespace

Pipeline::Pipeline(const Spec& spec)
    : matching_{0, static_cast<Metric>(spec.metric()), static_cast<Reduction>(spec.reduction())} {
  std::vector<const Description*> keys;
  for (const Spec::FaceSpace& space : spec.face_spaces()) {
    spaces_.emplace_back(space);
    space_descriptor_indices_.push_back(AddDescriptor(space.description(), keys));
    whole_face_space_count_ += !space.feature();
  }
  for (const Spec::Channel& channel : spec.channels()) {
    channels_.push_back(MakeChannel(spec, channel, keys));
    matching_.dimensions += channels_.back().length;
  }
  if (spec.has_face_test()) {
    face_test_ = spec.face_test();
    const Spec::AffineMap& screen = face_test_.screen();
    screen_descriptor_ = MakeDescriptor(screen.description());
    screen_projector_ = Projector(UnpackMatrix(screen.matrix()), AsSpan(screen.mean()));
    finds_face_ = screen_descriptor_->runs_detector();
  }
}

absl::Status Pipeline::CheckDescriptors() const {
  for (const auto& descriptor : descriptors_) FS_RETURN_IF_ERROR(descriptor->CheckSettings());
  return absl::OkStatus();
}

size_t Pipeline::AddDescriptor(const Description& description,
                               std::vector<const Description*>& keys) {
  const auto is_equal = [&](const Description* key) {
    return google::protobuf::util::MessageDifferencer::Equals(*key, description);
  };
  const size_t index = std::ranges::find_if(keys, is_equal) - keys.begin();
  if (index == keys.size()) {
    keys.push_back(&description);
    descriptors_.push_back(MakeDescriptor(description));
  }
  return index;
}

Pipeline::Channel Pipeline::MakeChannel(const Spec& spec, const Spec::Channel& source,
                                        std::vector<const Description*>& keys) {
  Channel channel;
  channel.unit_norm = source.unit_norm();
  channel.weight = source.weight();
  if (source.has_gate()) channel.gate = source.gate();
  if (source.has_coordinates()) {
    channel.space_index = source.coordinates().face_space();
    channel.first_coordinate = source.coordinates().first();
    const auto& eigenvalues = spec.face_spaces(*channel.space_index).eigenvalues();
    channel.length = eigenvalues.size() - channel.first_coordinate;
    for (int i = channel.first_coordinate; source.coordinates().whiten() && i < eigenvalues.size();
         ++i) {
      channel.scales.push_back(1 / std::sqrt(eigenvalues[i]));
    }
    return channel;
  }
  const Spec::AffineMap& map = source.map();
  channel.descriptor_index = AddDescriptor(map.description(), keys);
  if (map.has_matrix()) {
    channel.projector.emplace(UnpackMatrix(map.matrix()), AsSpan(map.mean()));
    channel.length = map.matrix().rows();
  } else {
    channel.mean.assign(map.mean().begin(), map.mean().end());
    channel.length = descriptors_[channel.descriptor_index]->feature_count();
  }
  return channel;
}

Pipeline::Batch Pipeline::DescribeBatch(std::span<const Crop* const> crops) const {
  Batch batch;
  for (const auto& descriptor : descriptors_) batch.features.push_back(descriptor->Describe(crops));
  for (size_t i = 0; i < spaces_.size(); ++i) {
    batch.projections.push_back(spaces_[i].Project(batch.features[space_descriptor_indices_[i]]));
  }
  return batch;
}

size_t Pipeline::FindNearestSpace(const Batch& batch, size_t crop_index) const {
  size_t nearest = 0;
  for (size_t i = 1; i < whole_face_space_count_; ++i) {
    if (batch.GetProjection(i, crop_index).squared_distance <
        batch.GetProjection(nearest, crop_index).squared_distance) {
      nearest = i;
    }
  }
  return nearest;
}

void Pipeline::RunChannel(const Channel& channel, const Batch& batch, size_t crop_index,
                          std::span<float> out) {
  if (channel.space_index) {
    const std::vector<float>& coordinates =
        batch.GetProjection(*channel.space_index, crop_index).coordinates;
    std::copy_n(coordinates.begin() + channel.first_coordinate, out.size(), out.begin());
    for (size_t i = 0; i < channel.scales.size(); ++i) out[i] *= channel.scales[i];
  } else if (const FeatureVector& features = batch.features[channel.descriptor_index][crop_index];
             channel.projector) {
    ApplyProjector(*channel.projector, features, out);
  } else {
    CopyFeatures(features, out);
    for (size_t i = 0; i < channel.mean.size(); ++i) out[i] -= channel.mean[i];
  }
  double scale = channel.weight;
  if (channel.unit_norm) {
    double energy = 0;
    for (const double value : out) energy += value * value;
    if (energy > 0) scale /= std::sqrt(energy);
  }
  if (scale == 1) return;
  for (float& value : out) value *= scale;
}

FaceSpaceFit Pipeline::ComputeFit(const Crop& crop, const Batch& batch, size_t crop_index) const {
  // The log likelihood of the mixture is the log-sum-exp over the whole-face spaces.
  const auto get_log_likelihood = [&](size_t i) {
    return batch.GetProjection(i, crop_index).log_likelihood;
  };
  double max_log_likelihood = get_log_likelihood(0);
  for (size_t i = 1; i < whole_face_space_count_; ++i) {
    max_log_likelihood = std::max(max_log_likelihood, get_log_likelihood(i));
  }
  double sum = 0;
  for (size_t i = 0; i < whole_face_space_count_; ++i)
    sum += std::exp(get_log_likelihood(i) - max_log_likelihood);

  const size_t nearest_index = FindNearestSpace(batch, crop_index);
  const SpaceProjection& nearest = batch.GetProjection(nearest_index, crop_index);
  FaceSpaceFit fit;
  fit.distance_from_face_space = std::sqrt(nearest.squared_distance);
  fit.distance_in_face_space = std::sqrt(nearest.squared_mahalanobis);
  fit.mean_squared_error = nearest.squared_distance / spaces_[nearest_index].feature_count();
  fit.log_likelihood = max_log_likelihood + std::log(sum);
  fit.score = 1;
  if (screen_descriptor_) {
    float misfit = 0;
    ApplyProjector(screen_projector_, screen_descriptor_->Describe(std::array{&crop}).front(),
                   {&misfit, 1});
    fit.score =
        std::min(ComputeLogisticScore(misfit, face_test_.typical_misfit(), face_test_.max_misfit()),
                 ComputeLogisticScore(fit.distance_from_face_space, face_test_.typical_distance(),
                                      face_test_.max_distance()));
  }
  return fit;
}

Projection Pipeline::ComputeProjection(const Crop& crop, const Batch& batch,
                                       size_t crop_index) const {
  Projection projection{std::vector<float>(matching_.dimensions), std::nullopt};
  const size_t nearest_index = FindNearestSpace(batch, crop_index);
  std::span<float> remaining = projection.weights;
  for (const Channel& channel : channels_) {
    if (!channel.gate || *channel.gate == nearest_index) {
      RunChannel(channel, batch, crop_index, remaining.first(channel.length));
    }
    remaining = remaining.subspan(channel.length);
  }
  if (has_whole_face()) projection.fit = ComputeFit(crop, batch, crop_index);
  return projection;
}

Projection Pipeline::Project(const Crop& crop) const {
  if (!finds_face_ || crop.landmarks)
    return ComputeProjection(crop, DescribeBatch(std::array{&crop}), 0);
  const MainFace face = FindMainFace(crop.image);
  Projection projection = Project({crop.image, face.landmarks, crop.chroma});
  if (!face.found && projection.fit) projection.fit->score *= kNoDetectionScoreFactor;
  projection.landmarks = face.landmarks;
  return projection;
}

std::vector<Projection> Pipeline::ProjectEach(std::span<const Crop* const> crops) const {
  // The features of a larger batch would not stay in the cache.
  constexpr size_t kMaxBatchSize = 16;
  std::vector<Projection> projections;
  if (finds_face_) {
    for (const Crop* crop : crops) projections.push_back(Project(*crop));
    return projections;
  }
  for (size_t first = 0; first < crops.size(); first += kMaxBatchSize) {
    const std::span batch_crops =
        crops.subspan(first, std::min(kMaxBatchSize, crops.size() - first));
    const Batch batch = DescribeBatch(batch_crops);
    for (size_t i = 0; i < batch_crops.size(); ++i) {
      projections.push_back(ComputeProjection(*batch_crops[i], batch, i));
    }
  }
  return projections;
}

std::vector<float> Pipeline::DescribeScreen(const Crop& crop) const {
  std::vector<float> features(screen_descriptor_->feature_count());
  CopyFeatures(screen_descriptor_->Describe(std::array{&crop}).front(), features);
  return features;
}

Pipeline::Nearest Pipeline::FindNearest(const Crop& crop) const {
  const Batch batch = DescribeBatch(std::array{&crop});
  const size_t index = FindNearestSpace(batch, 0);
  Nearest nearest{index, std::vector<float>(spaces_[index].feature_count()),
                  batch.GetProjection(index, 0).coordinates};
  CopyFeatures(batch.features[space_descriptor_indices_[index]].front(), nearest.values);
  return nearest;
}

}  // namespace facespace
