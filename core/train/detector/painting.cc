#include "core/train/detector/painting.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <vector>

#include "core/image/mat.h"
#include "core/image/transform.h"

namespace facespace {
namespace {

using Path = std::vector<Complex>;

// Draws anti-aliased paths that are given in face coordinates.
class FaceCanvas {
 public:
  FaceCanvas(const SimilarityTransform& frame, GreyImage& image)
      : frame_(frame), image_(View(image)) {}

  void FillPath(const Path& path, float level) {
    cv::fillPoly(image_, ToPixels(path), level, cv::LINE_AA, kFractionBits);
  }

  void StrokePath(const Path& path, float width, float level) {
    cv::polylines(image_, ToPixels(path), /*isClosed=*/false, level,
                  std::max<int>(1, std::lround(width * frame_.scale())), cv::LINE_AA,
                  kFractionBits);
  }

 private:
  static constexpr int kFractionBits = 4;

  std::vector<std::vector<cv::Point>> ToPixels(const Path& path) const {
    std::vector<cv::Point> pixels;
    for (const Complex point : path) {
      const Point pixel = frame_(ToPoint(point));
      pixels.emplace_back(pixel.x * (1 << kFractionBits), pixel.y * (1 << kFractionBits));
    }
    return {pixels};
  }

  SimilarityTransform frame_;
  cv::Mat image_;
};

// An elliptical arc between two angles, in turns clockwise from the right.
Path MakeArc(Complex centre, float x_radius, float y_radius, float from = 0, float to = 1) {
  constexpr int kSegmentCount = 32;
  Path path;
  for (int i = 0; i <= kSegmentCount; ++i) {
    const float angle =
        2 * std::numbers::pi_v<float> * std::lerp(from, to, 1.0F * i / kSegmentCount);
    path.push_back(centre + Complex(x_radius * std::cos(angle), y_radius * std::sin(angle)));
  }
  return path;
}

// The eyes are at y = -0.2, the base of the nose at 0.1, and the chin near 0.5.
Path SampleMaskOutline(Rng& rng) {
  const float top = rng.NextUniform(-0.15F, 0.07F);
  const float bottom = rng.NextUniform(0.4F, 0.72F);
  const float half_width = rng.NextUniform(0.3F, 0.55F);
  const float centre = 0.03F * rng.NextGaussian();
  if (rng.NextBernoulli(0.15F)) {
    return MakeArc({centre, (top + bottom) / 2}, half_width, (bottom - top) / 2);
  }
  const bool is_rectangle = rng.NextBernoulli(0.15F);
  const float cheek_y = top + (is_rectangle ? 0 : rng.NextUniform(0, 0.16F));
  const float jaw_x = half_width * (is_rectangle ? 1 : rng.NextUniform(0.7F, 1));
  const float jaw_y = rng.NextUniform(0.22F, 0.4F);
  const float chin_x = is_rectangle ? half_width : jaw_x * rng.NextUniform(0.1F, 0.8F);
  Path outline{{half_width, cheek_y}, {jaw_x, jaw_y},         {chin_x, bottom}, {-chin_x, bottom},
               {-jaw_x, jaw_y},       {-half_width, cheek_y}, {0, top}};
  for (Complex& point : outline) {
    point += centre + 0.012F * Complex{rng.NextGaussian(), rng.NextGaussian()};
  }
  return outline;
}

}  // namespace

void PaintFaceMask(const SimilarityTransform& frame, const GreyImage& texture, Rng& rng,
                   GreyImage& photo) {
  const Size size{photo.width, photo.height};
  const Path outline = SampleMaskOutline(rng);
  const float level = rng.NextUniform(10, 250);
  if (rng.NextBernoulli(0.3F)) {
    for (const float side : {-1.0F, 1.0F}) {
      FaceCanvas(frame, photo)
          .StrokePath({{0.3F * side, 0.05F}, {0.55F * side, -0.14F}}, 0.015F, level);
    }
  }
  GreyImage coverage = MakeBlankImage(size);
  FaceCanvas(frame, coverage).FillPath(outline, 255);
  cv::GaussianBlur(View(coverage), View(coverage), {}, rng.NextUniform(0.2F, 1.2F));

  const bool is_flat = rng.NextBernoulli(0.35F);
  const auto sample_effect = [&](float probability, float low, float high) {
    return !is_flat && rng.NextBernoulli(probability) ? rng.NextUniform(low, high) : 0;
  };
  const float side_light = sample_effect(0.8F, -0.7F, 0.7F);
  const float top_light = sample_effect(0.8F, -0.2F, 0.8F);
  const float curvature = sample_effect(0.8F, 0, 2);
  const float pleat_contrast = sample_effect(0.5F, 0.03F, 0.15F);
  const float pattern_contrast = sample_effect(0.35F, 0.1F, 0.7F);
  const float pleat_frequency = rng.NextUniform(30, 80);
  const GreyImage pattern = Resize(texture, size);
  const SimilarityTransform to_face = frame.Inverse();
  for (int i = 0; i < size.width * size.height; ++i) {
    if (coverage.pixels[i] == 0) continue;
    const auto [row, column] = std::div(i, size.width);
    const auto [x, y] = to_face(Point{1.0F * column, 1.0F * row});
    const float shading = 1 + side_light * x - top_light * (y - 0.2F) - curvature * x * x +
                          pleat_contrast * std::sin(pleat_frequency * (y + 0.3F * x * x));
    const float cloth = level * shading + pattern_contrast * (pattern.pixels[i] - 128);
    photo.pixels[i] = cv::saturate_cast<uint8_t>(
        std::lerp(1.0F * photo.pixels[i], cloth, coverage.pixels[i] / 255.0F));
  }
}

void DrawCartoonFace(const SimilarityTransform& frame, Rng& rng, GreyImage& image) {
  FaceCanvas canvas(frame, image);
  const float ink = rng.NextUniform(0, 70);
  const float line_width = rng.NextUniform(0.01F, 0.06F);
  const float head_radius = rng.NextUniform(0.42F, 0.7F);
  const float elongation = rng.NextBernoulli(0.5F) ? 1 : rng.NextUniform(1, 1.35F);
  const Path head =
      MakeArc({0, rng.NextUniform(-0.12F, 0.05F)}, head_radius, elongation * head_radius);
  canvas.FillPath(head, rng.NextUniform(130, 255));
  if (rng.NextBernoulli(0.7F)) canvas.StrokePath(head, line_width, ink);

  const float eye_width = rng.NextUniform(0.03F, 0.1F);
  const float eye_height = eye_width * (rng.NextBernoulli(0.5F) ? 1 : rng.NextUniform(0.5F, 1.9F));
  const bool has_pupils = rng.NextBernoulli(0.25F);
  const bool has_brows = rng.NextBernoulli(0.2F);
  for (const float x : {-0.2F, 0.2F}) {
    if (has_pupils) {
      const Path white = MakeArc({x, -0.2F}, 1.3F * eye_width, 1.3F * eye_height);
      canvas.FillPath(white, 255);
      canvas.StrokePath(white, line_width / 2, ink);
    }
    const float scale = has_pupils ? 0.6F : 1;
    canvas.FillPath(MakeArc({x, -0.2F}, scale * eye_width, scale * eye_height), ink);
    if (has_brows)
      canvas.StrokePath(MakeArc({x, -0.3F}, 0.1F, 0.06F, 0.55F, 0.95F), line_width, ink);
  }

  const float nose_kind = rng.NextUniform(0, 1);
  Path nose{{0, rng.NextUniform(-0.15F, -0.03F)}, {0, rng.NextUniform(0.03F, 0.12F)}};
  if (nose_kind < 0.15F) nose.insert(nose.end() - 1, nose.back() + 0.07F);
  if (nose_kind < 0.4F) canvas.StrokePath(nose, line_width, ink);
  if (nose_kind > 0.87F)
    canvas.FillPath(MakeArc(nose.back() - Complex(0, 0.04F), 0.04F, 0.035F), ink);

  const float mouth_width = rng.NextUniform(0.13F, 0.34F);
  const float mouth_depth = rng.NextUniform(-0.08F, 0.22F);
  const float trim = rng.NextUniform(0, 0.08F);
  Path mouth = MakeArc({0, rng.NextUniform(0.2F, 0.3F) - mouth_depth / 2}, mouth_width, mouth_depth,
                       trim, 0.5F - trim);
  if (rng.NextBernoulli(0.4F)) {
    mouth.push_back(mouth.front());
    if (rng.NextBernoulli(0.6F)) canvas.FillPath(mouth, rng.NextBernoulli(0.5F) ? ink : 255);
  }
  canvas.StrokePath(mouth, line_width, ink);
}

}  // namespace facespace
