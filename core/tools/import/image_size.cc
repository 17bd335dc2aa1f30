#include "core/tools/import/image_size.h"

#include <algorithm>
#include <cmath>
#include <string>
#include <utility>
#include <vector>

#include "proto/errors.h"

namespace facespace {
namespace {

constexpr int64_t kMaxAspect = 4;

double ComputeMeanRowDifference(std::span<const float> pixels, size_t width) {
  double sum = 0;
  for (size_t i = width; i < pixels.size(); ++i) sum += std::abs(pixels[i] - pixels[i - width]);
  return sum / std::max<size_t>(1, pixels.size() - width);
}

}  // namespace

absl::StatusOr<Size> ChooseImageSize(std::span<const float> pixels, std::optional<Size> given) {
  const int64_t count = std::ssize(pixels);
  if (given && int64_t{given->width} * given->height == count) return *given;
  std::vector<std::pair<double, Size>> sizes;
  for (int width = 1; int64_t{width} * width <= kMaxAspect * count; ++width) {
    const int height = static_cast<int>(count / width);
    if (count % width != 0 || height > kMaxAspect * width) continue;
    sizes.push_back({ComputeMeanRowDifference(pixels, width), {width, height}});
  }
  std::ranges::stable_sort(sizes, {}, &std::pair<double, Size>::first);
  if (!given &&
      (sizes.size() == 1 || (sizes.size() > 1 && sizes[0].first < 0.7 * sizes[1].first))) {
    return sizes[0].second;
  }
  std::string choices;
  for (const auto& [difference, size] : sizes) {
    choices += Cat(choices.empty() ? ", such as " : " or ", size.width, "x", size.height);
  }
  return Error(v1::INVALID_REQUEST, "the recogniser's images had ", count,
               " pixels; give their --size", choices);
}

}  // namespace facespace
