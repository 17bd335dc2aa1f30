#include "core/features/describe.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/features/descriptor.h"
#include "core/features/network_descriptor.h"
#include "core/image/transform.h"
#include "proto/errors.h"

namespace facespace {

Region MakeRegion(const Area& area, Size size) {
  Region region;
  region.set_left(area.left);
  region.set_top(area.top);
  region.set_right(area.right);
  region.set_bottom(area.bottom);
  region.set_width(size.width);
  region.set_height(size.height);
  return region;
}

Size GetRegionSize(const Region& region) {
  return {static_cast<int>(region.width()), static_cast<int>(region.height())};
}

Description MakePixelDescription(const Region& region, Normalization normalization, bool mask) {
  Description description;
  *description.mutable_region() = region;
  description.mutable_pixels()->set_normalization(
      static_cast<Description::Pixels::Normalization>(normalization));
  description.mutable_pixels()->set_mask(mask);
  return description;
}

absl::Status CheckDescription(const Description& description) {
  const Region& region = description.region();
  const auto is_valid_range = [](float from, float to, uint32_t pixels) {
    return from >= 0 && from < to && to <= 1 && pixels >= 1 && pixels <= kMaxAlignedSidePx;
  };
  if (!is_valid_range(region.left(), region.right(), region.width()) ||
      !is_valid_range(region.top(), region.bottom(), region.height())) {
    return Error(v1::MODEL_INVALID, "a region is empty, outside the crop, or over ",
                 kMaxAlignedSidePx, " pixels long");
  }
  if (description.has_network()) return NetworkDescriptor::CheckFields(description.network());
  const std::unique_ptr<const Descriptor> descriptor = MakeDescriptor(description);
  if (!descriptor) return Error(v1::MODEL_INVALID, "a description is of an unknown kind");
  return descriptor->CheckSettings();
}

int CountFeatures(const Description& description) {
  if (description.has_network()) return description.network().embedding_size();
  return MakeDescriptor(description)->feature_count();
}

void Describe(const Description& description, const Crop& crop, std::span<float> out) {
  CopyFeatures(MakeDescriptor(description)->Describe(std::array{&crop}).front(), out);
}

GreyImage Sample(const Region& region, const GreyImage& image) {
  const auto to_pixel_range = [](float from, float to, int length) {
    const int first = std::min<int>(std::lround(from * length), length - 1);
    return std::pair(first, std::max<int>(1, std::lround(to * length) - first));
  };
  const auto [x, width] = to_pixel_range(region.left(), region.right(), image.width);
  const auto [y, height] = to_pixel_range(region.top(), region.bottom(), image.height);
  if (width == image.width && height == image.height) return Resize(image, GetRegionSize(region));
  return Resize(CropImage(image, {x, y, width, height}), GetRegionSize(region));
}

}  // namespace facespace
