// Image and geometry types. x increases to the right and y downwards. Pixel centres have integer
// coordinates.

#ifndef FACESPACE_CORE_IMAGE_GREY_IMAGE_H_
#define FACESPACE_CORE_IMAGE_GREY_IMAGE_H_

#include <cstdint>
#include <vector>

namespace facespace {

struct Size {
  int width = 0;
  int height = 0;
  bool operator==(const Size&) const = default;
};

struct Point {
  float x = 0;
  float y = 0;
  bool operator==(const Point&) const = default;
};

struct Box {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;
  bool operator==(const Box&) const = default;
};

// 8-bit grey pixels in row-major order, with no padding.
struct GreyImage {
  int width = 0;
  int height = 0;
  std::vector<uint8_t> pixels;
  bool operator==(const GreyImage&) const = default;
};

inline constexpr int kNeutralChroma = 128;

// The colour of an image whose luma is a GreyImage: full-range BT.601 Cb and Cr, as in JPEG.
// Keeping it apart lets detection and the grey descriptors run at no extra cost.
struct Chroma {
  GreyImage cb{};
  GreyImage cr{};
  int step_px = 1;  // A sample covers a square of luma pixels with this side.

  bool empty() const { return cb.pixels.empty(); }  // The image is grey.
  bool operator==(const Chroma&) const = default;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_GREY_IMAGE_H_
