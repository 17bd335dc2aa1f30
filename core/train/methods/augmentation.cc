#include "core/train/methods/augmentation.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "core/image/transform.h"
#include "core/train/synthetic/rng.h"

namespace facespace {
namespace {

using Position = std::complex<float>;

constexpr float kFullTurnRadians = 2 * std::numbers::pi_v<float>;

// The nearest pixel, with the image mirrored at each edge.
uint8_t SampleReflected(const GreyImage& image, Position position) {
  const auto fold = [](float at, int length) {
    const int index = std::abs(std::lround(at)) % (2 * length);
    return std::min(index, 2 * length - 1 - index);
  };
  return image.pixels[fold(position.imag(), image.height) * image.width +
                      fold(position.real(), image.width)];
}

template <typename Level>
GreyImage Paint(Size size, const Level& level_at) {
  GreyImage image = MakeBlankImage(size);
  for (int y = 0; y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      image.pixels[y * size.width + x] = std::clamp<float>(level_at(Position(x, y)), 0, 255);
    }
  }
  return image;
}

// Two rims between an ellipse and a rectangle, and a bar through them from ear to ear.
GreyImage DrawGlasses(const Crop& crop, Rng& rng) {
  const float middle = (kCropSize.width - 1) / 2.0F;
  const Position centre{std::lerp(middle, (*crop.landmarks)[4].x, 0.3F),
                        kCropEyes[0].y + rng.NextUniform(0, 5)};
  const Position radius{rng.NextUniform(15, 20), rng.NextUniform(8, 17)};
  const float squareness = rng.NextUniform(2, 4);
  const float half_stroke = rng.NextUniform(0.5F, 2);
  const float opacity = rng.NextUniform(0.4F, 0.9F);
  const float level = rng.NextUniform(0, 90);
  return Paint(kCropSize, [&](Position at) {
    const Position from = at - centre;
    const Position lens{std::abs(std::abs(from.real()) - kCropEyeSpacingPx / 2),
                        std::abs(from.imag())};
    const float extent = std::pow(std::pow(lens.real() / radius.real(), squareness) +
                                      std::pow(lens.imag() / radius.imag(), squareness),
                                  1 / squareness);
    float gap = extent > 0.5F ? std::abs(lens) * std::abs(1 - 1 / extent) : radius.imag();
    if (extent > 1 && std::abs(from.real()) < 50)
      gap = std::min(gap, std::abs(from.imag() + radius.imag() / 2));
    const float cover = std::clamp((half_stroke + 1 - gap) / 2, 0.0F, 1.0F);
    return std::lerp(static_cast<float>(SampleReflected(crop.image, at)), level, opacity * cover);
  });
}

}  // namespace

GreyImage RenderClutter(Size size, int seed) {
  Rng rng{seed, 1};
  GreyImage image = MakeBlankImage(size, rng.NextUniform(0, 255));
  const float side = std::max(size.width, size.height);
  for (int blob_count = rng.NextUniform(5, 150); blob_count > 0; --blob_count) {
    const Position centre{rng.NextUniform(0, size.width), rng.NextUniform(0, size.height)};
    const Position axis = std::polar(1.0F, rng.NextUniform(0, kFullTurnRadians));
    const float length = side * std::exp(rng.NextUniform(-4, -1));
    const float breadth = side * std::exp(rng.NextUniform(-4, -1));
    const auto level = static_cast<uint8_t>(rng.NextUniform(0, 255));
    const int reach = std::ceil(std::max(length, breadth));
    const Box box = ClipBox({static_cast<int>(centre.real()) - reach,
                             static_cast<int>(centre.imag()) - reach, 2 * reach + 1, 2 * reach + 1},
                            size);
    for (int y = box.y; y < box.y + box.height; ++y) {
      for (int x = box.x; x < box.x + box.width; ++x) {
        const Position at = (Position(x, y) - centre) * axis;
        if (std::norm(Position(at.real() / length, at.imag() / breadth)) < 1)
          image.pixels[y * size.width + x] = level;
      }
    }
  }
  return image;
}

GreyImage AugmentPose(const GreyImage& face, int seed) {
  Rng rng{seed, 2};
  const Position pivot{face.width * rng.NextUniform(0.3F, 0.7F),
                       face.height * rng.NextUniform(0.3F, 0.7F)};
  const float zoom = rng.NextUniform(0.8F, 2);
  const Position turn = std::polar(1 / zoom, kFullTurnRadians * rng.NextUniform(0.14F, 0.86F));
  return Paint({face.width, face.height},
               [&](Position at) { return SampleReflected(face, pivot + (at - pivot) * turn); });
}

// The shading is a ramp across the head, and relief guessed from the face's own brightness.
GreyImage AugmentLighting(const GreyImage& face, int seed) {
  Rng rng{seed, 3};
  const Position lamp = std::polar(1.0F, rng.NextUniform(0, kFullTurnRadians));
  const float ambient = rng.NextUniform(-0.2F, 0.6F);
  const float relief = 0.6F * rng.NextGaussian();
  const Size size{face.width, face.height};
  const GreyImage soft = Resize(Resize(face, {(size.width + 3) / 4, (size.height + 3) / 4}), size);
  const Position step = lamp * (size.width / 15.0F);
  return Paint(size, [&](Position at) {
    const float ramp = lamp.real() * (2 * at.real() / size.width - 1) +
                       lamp.imag() * (at.imag() / size.height - 0.5F);
    const float slope = std::log((SampleReflected(soft, at + step) + 10.0F) /
                                 (SampleReflected(soft, at - step) + 10.0F));
    return SampleReflected(face, at) *
               (0.04F + std::clamp(ambient + ramp + relief * slope, 0.0F, 1.0F)) +
           rng.NextGaussian();
  });
}

Crop AugmentCamera(Crop crop, int seed) {
  Rng rng{seed, 4};
  if (rng.NextBernoulli(0.15F)) crop.image = DrawGlasses(crop, rng);
  for (Point& point : *crop.landmarks)
    point = {point.x + rng.NextGaussian(), point.y + rng.NextGaussian()};
  const int shrink = rng.NextBernoulli(0.5F) ? 2 : 3;
  const GreyImage soft =
      Resize(Resize(crop.image, {kCropSize.width / shrink, kCropSize.height / shrink}), kCropSize);
  const float sharpening = rng.NextUniform(-1, 1.5F);
  const float gamma = std::exp(rng.NextUniform(-0.5F, 0.7F));
  const float white = 255 * rng.NextUniform(0.6F, 1.4F);
  const float grain = rng.NextUniform(0, 5);
  for (size_t i = 0; i < soft.pixels.size(); ++i) {
    uint8_t& pixel = crop.image.pixels[i];
    const float level = std::max(pixel + sharpening * (pixel - soft.pixels[i]), 0.0F) / 255;
    pixel = std::clamp(white * std::pow(level, gamma) + grain * rng.NextGaussian(), 0.0F, 255.0F);
  }
  return crop;
}

}  // namespace facespace
