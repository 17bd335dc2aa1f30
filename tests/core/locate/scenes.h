// Helpers that compose and degrade test photos.

#ifndef FACESPACE_TESTS_CORE_LOCATE_SCENES_H_
#define FACESPACE_TESTS_CORE_LOCATE_SCENES_H_

#include <algorithm>

#include "core/image/colour.h"
#include "core/locate/find_faces.h"
#include "core/locate/similarity_transform.h"
#include "core/train/synthetic/render.h"
#include "tests/support/status.h"

namespace facespace {

inline std::vector<FoundFace> FindPhotoFaces(ImageInput input) {
  return ValueOrThrow(FindFaces(InputKind::kPhoto, std::move(input))).faces;
}

inline RenderedFace RenderStudioFace(int person, Size size = {200, 240}) {
  return RenderFace(person, MakeRenderParams(person, 0, size));
}

inline void Paste(const GreyImage& part, int x, int y, GreyImage& canvas) {
  for (int row = 0; row < part.height; ++row) {
    std::copy_n(&part.pixels[row * part.width], part.width,
                &canvas.pixels[(y + row) * canvas.width + x]);
  }
}

// Returns an RGB file with the luma of `image`, in a skin tone that varies along both axes.
inline std::string EncodeTintedPng(const GreyImage& image) {
  Chroma chroma{image, image};
  for (int i = 0; i < std::ssize(image.pixels); ++i) {
    chroma.cb.pixels[i] = 120 - 16 * (i % image.width) / image.width;
    chroma.cr.pixels[i] = 136 + 16 * (i / image.width) / image.height;
  }
  NormalizeChroma(image, chroma);
  return EncodeColourPng(image, chroma);
}

// The mean distance between the landmarks, in eye spacings.
inline float LandmarkError(const Landmarks& found, const Landmarks& truth) {
  const auto distance = [](Point a, Point b) { return std::abs(ToComplex(a) - ToComplex(b)); };
  float sum = 0;
  for (size_t i = 0; i < truth.size(); ++i) sum += distance(found[i], truth[i]);
  return sum / truth.size() / distance(GetEyeCentres(truth)[0], GetEyeCentres(truth)[1]);
}

// A moving average of `length` pixels along rows, like motion blur, or along columns.
inline GreyImage ApplyMotionBlur(const GreyImage& image, int length, bool along_rows) {
  GreyImage smeared = image;
  const int step = along_rows ? 1 : image.width;
  const int count = image.pixels.size();
  for (int i = 0; i < count; ++i) {
    int sum = length / 2;
    for (int k = 0; k < length; ++k) {
      sum += image.pixels[std::clamp(i + (k - length / 2) * step, 0, count - 1)];
    }
    smeared.pixels[i] = sum / length;
  }
  return smeared;
}

inline GreyImage Defocus(const GreyImage& image, int length) {
  return ApplyMotionBlur(ApplyMotionBlur(image, length, true), length, false);
}

inline GreyImage Dim(GreyImage image, int divisor) {
  for (uint8_t& level : image.pixels) level /= divisor;
  return image;
}

}  // namespace facespace

#endif  // FACESPACE_TESTS_CORE_LOCATE_SCENES_H_
