#include "core/gallery/projection_cache.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace facespace {

std::vector<float> ComputePictureSignature(const Crop& crop) {
  // From the brows to the chin, without hair or background.
  constexpr Box kRegion{24, 48, 80, 88};
  constexpr int kCellSide = 4;
  constexpr int kColumnCount = kRegion.width / kCellSide;
  constexpr int kRowCount = kRegion.height / kCellSide;
  const GreyImage& image = crop.image;
  if (!crop.landmarks || image.width != kCropSize.width || image.height != kCropSize.height) {
    return {};
  }
  std::array<std::array<int, kColumnCount>, kRowCount> sums{};
  for (int y = 0; y < kRegion.height; ++y) {
    for (int x = 0; x < kRegion.width; ++x) {
      sums[y / kCellSide][x / kCellSide] +=
          image.pixels[(kRegion.y + y) * image.width + kRegion.x + x];
    }
  }

  // The square root keeps a few strong edges, such as those of shared glasses, from dominating.
  std::vector<float> signature;
  float squared_norm = 0;
  const auto add_gradient = [&](float gradient) {
    signature.push_back(std::copysign(std::sqrt(std::abs(gradient)), gradient));
    squared_norm += std::abs(gradient);
  };
  for (int row = 0; row < kRowCount; ++row) {
    for (int column = 0; column < kColumnCount; ++column) {
      if (column > 0) add_gradient(sums[row][column] - sums[row][column - 1]);
      if (row > 0) add_gradient(sums[row][column] - sums[row - 1][column]);
    }
  }
  const float scale = 1 / std::sqrt(std::max(squared_norm, 1.0F));
  for (float& value : signature) value *= scale;
  return signature;
}

bool ProjectionCache::Entry::CanStandFor(const Entry& face) const {
  const double lifetime_seconds = is_named ? kNamedLifetimeSeconds : kUnnamedLifetimeSeconds;
  // Under the same mask and sunglasses, two people can be nearly the same picture.
  if (projection.is_occluded || std::abs(face.time_seconds - time_seconds) >= lifetime_seconds) {
    return false;
  }
  return std::abs(face.box.x - box.x) < box.width && std::abs(face.box.y - box.y) < box.height &&
         signature.size() == face.signature.size() &&
         std::transform_reduce(signature.begin(), signature.end(), face.signature.begin(), 0.0F) >=
             kMinSignatureSimilarity;
}

std::vector<Projection> ProjectionCache::ProjectFrame(std::span<const FoundFace* const> faces,
                                                      double time_seconds,
                                                      const ProjectFunction& project) {
  std::vector<Entry> entries;
  std::vector<size_t> missed_indices;
  std::vector<const Crop*> missed_crops;
  for (const FoundFace* const face : faces) {
    Entry entry{face->box, ComputePictureSignature(face->crop), {}, time_seconds};
    const auto hit =
        std::ranges::find_if(entries_, [&](const Entry& old) { return old.CanStandFor(entry); });
    if (hit == entries_.end()) {
      missed_indices.push_back(entries.size());
      missed_crops.push_back(&face->crop);
    } else {
      entry = {face->box, hit->signature, hit->projection, hit->time_seconds};
    }
    entries.push_back(std::move(entry));
  }
  if (!missed_crops.empty()) {
    std::vector<Projection> projected = project(missed_crops);
    for (size_t i = 0; i < projected.size(); ++i) {
      entries[missed_indices[i]].projection = std::move(projected[i]);
    }
  }
  entries_ = std::move(entries);
  std::vector<Projection> projections(entries_.size());
  std::ranges::transform(entries_, projections.begin(), &Entry::projection);
  return projections;
}

}  // namespace facespace
