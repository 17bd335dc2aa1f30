// The box functions of transform.h, which unlike the rest do not need OpenCV.

#include <algorithm>

#include "core/image/transform.h"

namespace facespace {
namespace {

Box IntersectBoxes(const Box& a, const Box& b) {
  const int left = std::max(a.x, b.x);
  const int top = std::max(a.y, b.y);
  const int64_t right = std::min(int64_t{a.x} + a.width, int64_t{b.x} + b.width);
  const int64_t bottom = std::min(int64_t{a.y} + a.height, int64_t{b.y} + b.height);
  if (right <= left || bottom <= top) return {};
  return {left, top, static_cast<int>(right - left), static_cast<int>(bottom - top)};
}

}  // namespace

Box ClipBox(const Box& box, Size size) {
  return IntersectBoxes(box, {0, 0, size.width, size.height});
}

float ComputeIou(const Box& a, const Box& b) {
  const auto get_area = [](const Box& box) { return static_cast<double>(box.width) * box.height; };
  const double intersection = get_area(IntersectBoxes(a, b));
  if (intersection == 0) return 0;
  return static_cast<float>(intersection / (get_area(a) + get_area(b) - intersection));
}

}  // namespace facespace
