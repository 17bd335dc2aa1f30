// Rotation, uniform scaling and translation of the plane, with points as complex numbers.

#ifndef FACESPACE_CORE_LOCATE_SIMILARITY_TRANSFORM_H_
#define FACESPACE_CORE_LOCATE_SIMILARITY_TRANSFORM_H_

#include <complex>
#include <span>

#include "core/image/grey_image.h"
#include "core/locate/crop.h"

namespace facespace {

using Complex = std::complex<float>;

inline Complex ToComplex(Point point) { return {point.x, point.y}; }
inline Point ToPoint(Complex z) { return {z.real(), z.imag()}; }

// z -> factor * z + shift.
struct SimilarityTransform {
  Complex factor = 1;
  Complex shift = 0;

  // Maps from[i] to to[i]. The points of `from` must differ.
  static SimilarityTransform FromPointPairs(const std::array<Point, 2>& from,
                                            const std::array<Point, 2>& to);

  // Minimises the sum of |factor * from[i] + shift - to[i]|^2.
  static SimilarityTransform Fit(std::span<const Point> from, std::span<const Point> to);

  Point operator()(Point point) const { return ToPoint(factor * ToComplex(point) + shift); }
  Landmarks operator()(Landmarks landmarks) const;

  // Composition: applies `first`, then this transform.
  SimilarityTransform operator*(const SimilarityTransform& first) const {
    return {factor * first.factor, factor * first.shift + shift};
  }
  SimilarityTransform Inverse() const { return {1.0F / factor, -shift / factor}; }
  float scale() const { return std::abs(factor); }
};

// Maps pixel coordinates in an image to those in the image resized by `factor`.
inline SimilarityTransform MakeScalingTransform(float factor) {
  return {factor, Complex(1, 1) * (factor - 1) / 2.0F};
}

// Bilinear interpolation aliases above this downscaling factor, so a warp first halves by
// averaging.
inline constexpr float kMaxWarpShrink = 1.6F;

// Returns the image of `size` whose pixel p samples `photo` at `to_photo(p)`, with anti-aliasing.
// Pixels outside `photo` replicate its border.
GreyImage Warp(const GreyImage& photo, const SimilarityTransform& to_photo, Size size);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_SIMILARITY_TRANSFORM_H_
