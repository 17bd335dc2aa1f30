#include "client/load/fill.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <random>

namespace facespace {
namespace {

constexpr size_t kFillBatchBytes = size_t{4} << 20;
constexpr int kFillBatchItems = 5000;

// Returns the number of new faces. An image that cannot be enrolled is skipped.
absl::StatusOr<int64_t> EnrollAll(const Client& client, const v1::EnrollBatch& batch) {
  FS_ASSIGN_OR_RETURN(const v1::EnrollBatchResponse response, client.EnrollBatch(batch));
  return std::ranges::count_if(response.items(), [](const auto& item) {
    return item.has_response() && !item.response().duplicate();
  });
}

// Builds a batch from `make(next)`, advancing `next` up to `end` or the batch limits.
template <typename Make>
v1::EnrollBatch NextBatch(int64_t& next, int64_t end, const Make& make) {
  v1::EnrollBatch batch;
  for (size_t bytes = 0;
       next < end && bytes < kFillBatchBytes && batch.items_size() < kFillBatchItems;) {
    bytes += (*batch.add_items() = make(next++)).ByteSizeLong();
  }
  return batch;
}

}  // namespace

ImpostorGenerator::ImpostorGenerator(std::span<const LoadSample> samples)
    : model_id_(samples[0].input.weights().model_id()),
      mean_(samples[0].input.weights().values_size()),
      deviation_(mean_.size()) {
  for (const LoadSample& sample : samples) {
    double squared_norm = 0;
    for (int i = 0; const double value : sample.input.weights().values()) {
      mean_[i] += value / samples.size();
      deviation_[i++] += value * value / samples.size();
      squared_norm += value * value;
    }
    unit_length_ = unit_length_ && std::abs(squared_norm - 1) < 1e-3;
  }
  for (size_t i = 0; i < mean_.size(); ++i) {
    deviation_[i] = std::sqrt(std::max(deviation_[i] - mean_[i] * mean_[i], 0.0));
  }
}

v1::Weights ImpostorGenerator::Draw(uint64_t number) const {
  std::mt19937_64 random(number);
  std::normal_distribution<float> normal;
  v1::Weights weights;
  weights.set_model_id(model_id_);
  double squared_norm = 0;
  for (size_t i = 0; i < mean_.size(); ++i) {
    const double value = mean_[i] + deviation_[i] * normal(random);
    weights.add_values(static_cast<float>(value));
    squared_norm += value * value;
  }
  if (unit_length_) {
    for (float& value : *weights.mutable_values()) value /= std::sqrt(squared_norm);
  }
  return weights;
}

absl::StatusOr<int64_t> CountFaces(const Client& client, const std::string& gallery) {
  v1::ListGalleriesRequest request;
  do {
    FS_ASSIGN_OR_RETURN(const v1::ListGalleriesResponse page, client.ListGalleries(request));
    for (const v1::Gallery& listed : page.galleries()) {
      if (listed.name() == (gallery.empty() ? "default" : gallery)) return listed.face_count();
    }
    request.set_page_token(page.next_page_token());
  } while (!request.page_token().empty());
  return 0;
}

absl::Status FillGallery(const Client& client, const std::string& gallery,
                         std::span<const LoadSample> samples, int64_t faces,
                         const std::function<bool(int64_t faces)>& on_progress) {
  FS_ASSIGN_OR_RETURN(int64_t count, CountFaces(client, gallery));
  const auto needs_faces = [&] { return count < faces && (!on_progress || on_progress(count)); };
  const auto sample = [&](int64_t i) {
    return MakeSampleEnrollRequest(gallery, samples[i].label, samples[i].input);
  };
  for (int64_t next = 0; next < std::ssize(samples) && needs_faces();) {
    const int64_t end = std::min<int64_t>(std::ssize(samples), next + faces - count);
    FS_ASSIGN_OR_RETURN(const int64_t added, EnrollAll(client, NextBatch(next, end, sample)));
    count += added;
  }
  if (!needs_faces()) return absl::OkStatus();

  FS_ASSIGN_OR_RETURN(const std::vector<LoadSample> projected, ProjectSamples(client, samples));
  if (projected.size() < 2) {
    return Error(v1::DATA_INVALID, "filling a gallery takes two or more images with a face");
  }
  const ImpostorGenerator impostors(projected);
  const auto make_filler = [&](int64_t number) {
    v1::Input input;
    *input.mutable_weights() = impostors.Draw(number);
    return MakeSampleEnrollRequest(gallery, Cat("filler ", number + 1), input);
  };
  // Each batch is generated while the server commits the previous one. Duplicates are not counted.
  int64_t next = count;
  v1::EnrollBatch batch;
  while (needs_faces()) {
    if (batch.items().empty()) batch = NextBatch(next, next + faces - count, make_filler);
    batch.set_all_or_nothing(true);
    auto sent = std::async(std::launch::async, [&] { return EnrollAll(client, batch); });
    v1::EnrollBatch next_batch =
        NextBatch(next, next + faces - count - batch.items_size(), make_filler);
    FS_ASSIGN_OR_RETURN(const int64_t added, sent.get());
    count += added;
    batch = std::move(next_batch);
  }
  return absl::OkStatus();
}

}  // namespace facespace
