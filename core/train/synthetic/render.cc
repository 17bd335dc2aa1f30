#include "core/train/synthetic/render.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numbers>
#include <utility>
#include <vector>

#include "core/train/synthetic/head.h"
#include "core/train/synthetic/rng.h"

namespace facespace {
namespace {

constexpr float kRadiansPerDegree = std::numbers::pi_v<float> / 180;
constexpr float kSensorNoise = 0.01F;
constexpr int kArcSamples = 81;  // Samples on the camera-facing arc of a cross-section.

// A point on the head's surface, in view coordinates.
struct SurfaceSample {
  float view_x = 0;
  float view_z = -std::numeric_limits<float>::infinity();
  float head_x = 0;
  float brightness = 0;
  bool front = false;
};

class HeadRenderer {
 public:
  HeadRenderer(int person, const RenderParams& shot, Size size)
      : head_(MakeHead(person, shot)),
        pixel_(48 / shot.scale / std::min<float>(size.height, 1.2F * size.width)),
        centre_{(size.width - 1) / 2.F + shot.shift_px.x,
                (size.height - 1) / 2.F + shot.shift_px.y},
        cos_yaw_(std::cos(shot.yaw_deg * kRadiansPerDegree)),
        sin_yaw_(std::sin(shot.yaw_deg * kRadiansPerDegree)),
        ambient_(shot.bare ? 0.1F : 0.22F) {
    const float azimuth = shot.light_azimuth_deg * kRadiansPerDegree;
    const float elevation = shot.light_elevation_deg * kRadiansPerDegree;
    light_ = {std::sin(azimuth) * std::cos(elevation), -std::sin(elevation),
              std::cos(azimuth) * std::cos(elevation)};
    for (int i = 0; i < kArcSamples; ++i) {
      const float angle = (200.F * i / (kArcSamples - 1) - 100 - shot.yaw_deg) * kRadiansPerDegree;
      arc_[i] = {std::sin(angle), std::cos(angle)};
    }
  }

  // Renders over one image row, whose values are in [0, 1].
  void PaintRow(int row_index, std::vector<float>& row) const {
    const float y = (row_index - centre_.y) * pixel_;
    if (!head_.bare) PaintBehindHead(y, row);
    if (std::abs(y) < head_.half_height) PaintHead(y, row);
  }

  std::array<Point, 7> ProjectLandmarks() const {
    std::array<Point, 7> points = GetHeadLandmarks(head_);
    for (Point& point : points) {
      const Section section = GetSection(head_, point.y);
      const float relative_x = point.x / section.half_width;
      const float z = section.half_depth * std::sqrt(std::max(0.F, 1 - relative_x * relative_x)) +
                      GetRelief(head_, point.x, point.y);
      point = {ToColumn(point.x * cos_yaw_ + z * sin_yaw_), centre_.y + point.y / pixel_};
    }
    return points;
  }

  Box GetBounds() const {
    const auto round_to_int = [](float value) { return static_cast<int>(std::lround(value)); };
    const float width = GetProjectedHalfWidth(0) / pixel_;
    const float height = head_.half_height / pixel_;
    return {round_to_int(centre_.x - width), round_to_int(centre_.y - height),
            round_to_int(2 * width), round_to_int(2 * height)};
  }

 private:
  float ToColumn(float x) const { return centre_.x + x / pixel_; }

  // Returns the half-open range of columns of `row` between `left` and `right`.
  std::pair<int, int> ToColumnRange(float left, float right, const std::vector<float>& row) const {
    const auto width = static_cast<float>(row.size());
    return {static_cast<int>(std::clamp(std::ceil(ToColumn(left)), 0.F, width)),
            static_cast<int>(std::clamp(std::ceil(ToColumn(right)), 0.F, width))};
  }

  float GetProjectedHalfWidth(float y) const {
    const Section section = GetSection(head_, y);
    return std::hypot(section.half_width * cos_yaw_, section.half_depth * sin_yaw_);
  }

  // Lambertian shading. The normal (x, y, z) need not be a unit vector.
  float ComputeShading(float x, float y, float z) const {
    const float cosine =
        (x * light_[0] + y * light_[1] + z * light_[2]) / std::sqrt(x * x + y * y + z * z + 1e-12F);
    return ambient_ + (1 - ambient_) * std::max(0.F, cosine);
  }

  // Renders a camera-facing ellipse with the shading of an ellipsoid.
  template <typename Albedo>
  void PaintEllipsoid(Point centre, float half_width, float half_height, float y,
                      std::vector<float>& row, const Albedo& albedo) const {
    if (std::abs(y - centre.y) > half_height + pixel_) return;
    const auto [first, last] =
        ToColumnRange(centre.x - half_width - pixel_, centre.x + half_width + pixel_, row);
    for (int column = first; column < last; ++column) {
      const float x = (column - centre_.x) * pixel_ - centre.x;
      const float alpha =
          Coverage(GetEllipseDepth(x, y - centre.y, half_width, half_height), pixel_);
      if (alpha == 0) continue;
      const float value =
          albedo(x) * ComputeShading(x / half_width, (y - centre.y) / half_height, 0.9F);
      row[column] = Blend(row[column], value, alpha);
    }
  }

  void PaintBehindHead(float y, std::vector<float>& row) const {
    const float chin = head_.half_height;
    const float width = GetProjectedHalfWidth(0);
    const float top = -chin - head_.hair_depth;
    const auto hair = [&](float x) { return 0.85F * GetHairAlbedo(head_, x, y); };
    const float end = std::max(head_.hair_end_y, 0.35F * chin);
    PaintEllipsoid({-2 * sin_yaw_, (top + end) / 2}, width + head_.hair_depth - 0.6F,
                   (end - top) / 2, y, row, hair);
    PaintEllipsoid({0, chin + 14}, 25, 15, y, row, [&](float) { return head_.shirt; });
    const float neck = head_.skin * std::clamp(0.62F + 0.05F * (y - chin), 0.5F, 0.85F);
    PaintEllipsoid({-2 * sin_yaw_, chin - 7}, 0.6F * head_.half_width, 13, y, row,
                   [&](float) { return neck; });
    if (head_.hair_end_y > 0) return;
    for (const float side : {-1.F, 1.F}) {
      PaintEllipsoid({side * head_.half_width * cos_yaw_, head_.eye_y + 3.4F}, 1.7F, 3.7F, y, row,
                     [&](float) { return 0.72F * head_.skin; });
    }
  }

  std::array<SurfaceSample, kArcSamples> SampleSection(float y) const {
    constexpr float kStep = 0.1F;
    const auto to_view = [&](const Section& section, float height, Point arc) {
      const float x = section.half_width * arc.x;
      const float relief = arc.y > 0 ? GetRelief(head_, x, height) * std::min(1.F, 3 * arc.y) : 0;
      const float z = section.half_depth * arc.y + relief;
      return Point{x * cos_yaw_ + z * sin_yaw_, z * cos_yaw_ - x * sin_yaw_};
    };
    const float step = y > 0 ? -kStep : kStep;
    const Section current = GetSection(head_, y);
    const Section adjacent = GetSection(head_, y + step);
    std::array<Point, kArcSamples> projected;
    for (int i = 0; i < kArcSamples; ++i) projected[i] = to_view(current, y, arc_[i]);

    std::array<SurfaceSample, kArcSamples> samples;
    for (int i = 0; i < kArcSamples; ++i) {
      // The normal is the cross product of the horizontal and vertical tangents.
      const Point before = projected[std::max(i - 1, 0)];
      const Point after = projected[std::min(i + 1, kArcSamples - 1)];
      const Point tangent_x{after.x - before.x, after.y - before.y};
      const Point moved = to_view(adjacent, y + step, arc_[i]);
      const Point tangent_y{(moved.x - projected[i].x) / step, (moved.y - projected[i].y) / step};
      samples[i] = {
          projected[i].x, projected[i].y, current.half_width * arc_[i].x,
          ComputeShading(-tangent_x.y, tangent_x.y * tangent_y.x - tangent_x.x * tangent_y.y,
                         tangent_x.x),
          arc_[i].y > 0};
    }
    return samples;
  }

  void PaintHead(float y, std::vector<float>& row) const {
    const std::array<SurfaceSample, kArcSamples> samples = SampleSection(y);
    const auto [left, right] = std::ranges::minmax(samples, {}, &SurfaceSample::view_x);
    // The silhouette spans more columns where it is nearly horizontal, at the crown and the chin.
    const float edge = std::hypot(
        pixel_, GetProjectedHalfWidth(y + pixel_ / 2) - GetProjectedHalfWidth(y - pixel_ / 2));
    const auto [first, last] = ToColumnRange(left.view_x - edge / 2, right.view_x + edge / 2, row);

    std::vector<SurfaceSample> nearest(last - first);
    for (int i = 0; i + 1 < kArcSamples; ++i) {
      const SurfaceSample& from = samples[i];
      const SurfaceSample& to = samples[i + 1];
      const auto [begin, end] = ToColumnRange(from.view_x, to.view_x, row);
      for (int column = begin; column < end; ++column) {
        const float x = (column - centre_.x) * pixel_;
        const float fraction = (x - from.view_x) / (to.view_x - from.view_x);
        const float z = Blend(from.view_z, to.view_z, fraction);
        if (z <= nearest[column - first].view_z) continue;
        nearest[column - first] = {x, z, Blend(from.head_x, to.head_x, fraction),
                                   Blend(from.brightness, to.brightness, fraction), from.front};
      }
    }
    for (int column = first; column < last; ++column) {
      const float x = (column - centre_.x) * pixel_;
      SurfaceSample sample = nearest[column - first];
      if (std::isinf(sample.view_z)) sample = x < 0 ? left : right;
      const float albedo = GetAlbedo(head_, sample.head_x, y, sample.front, pixel_);
      row[column] = Blend(row[column], albedo * sample.brightness,
                          Coverage(std::min(x - left.view_x, right.view_x - x), edge));
    }
  }

  Head head_;
  float pixel_;  // Pixel width in head units.
  Point centre_;
  float cos_yaw_;
  float sin_yaw_;
  float ambient_;
  std::array<float, 3> light_{};
  std::array<Point, kArcSamples> arc_;  // The sine and cosine of each sample's angle.
};

void PaintOcclusion(const Box& cover, int pattern_seed, GreyImage& image) {
  const GreyImage pattern = RenderPattern(pattern_seed, {image.width, image.height});
  for (int y = std::max(0, cover.y); y < std::min(image.height, cover.y + cover.height); ++y) {
    for (int x = std::max(0, cover.x); x < std::min(image.width, cover.x + cover.width); ++x) {
      image.pixels[y * image.width + x] = pattern.pixels[y * image.width + x];
    }
  }
}

}  // namespace

RenderedFace RenderFaceOn(GreyImage scene, int person, const RenderParams& shot) {
  const HeadRenderer renderer(person, shot, {scene.width, scene.height});
  Rng rng{3, person, shot.take};
  std::vector<float> row(scene.width);
  for (int y = 0; y < scene.height; ++y) {
    uint8_t* pixels = scene.pixels.data() + static_cast<size_t>(y) * scene.width;
    for (int x = 0; x < scene.width; ++x) row[x] = pixels[x] * (1 / 255.F);
    renderer.PaintRow(y, row);
    for (int x = 0; x < scene.width; ++x) {
      const float value = 255 * (row[x] + kSensorNoise * rng.NextGaussian()) + 0.5F;
      pixels[x] = static_cast<uint8_t>(std::clamp(value, 0.F, 255.F));
    }
  }
  if (shot.cover) PaintOcclusion(*shot.cover, static_cast<int>(rng.NextUniform(0, 1e6)), scene);
  return {std::move(scene), renderer.ProjectLandmarks(), renderer.GetBounds()};
}

RenderedFace RenderFace(int person, const RenderParams& shot) {
  GreyImage background{shot.size.width, shot.size.height, {}};
  for (int y = 0; y < background.height; ++y) {
    const int grey = shot.bare ? 0 : 112 - 36 * y / background.height;
    background.pixels.insert(background.pixels.end(), background.width, grey);
  }
  return RenderFaceOn(std::move(background), person, shot);
}

RenderParams MakeRenderParams(int person, int take, Size size) {
  Rng rng{4, person, take};
  const float max_shift_px = 0.012F * size.height;
  return {.size = size,
          .take = take,
          .light_azimuth_deg = rng.NextUniform(-25, 25),
          .light_elevation_deg = rng.NextUniform(0, 25),
          .shift_px = {rng.NextUniform(-max_shift_px, max_shift_px),
                       rng.NextUniform(-max_shift_px, max_shift_px)},
          .scale = rng.NextUniform(0.98F, 1.02F),
          .yaw_deg = rng.NextUniform(-5, 5),
          .smile = rng.NextUniform(-0.2F, 0.8F)};
}

}  // namespace facespace
