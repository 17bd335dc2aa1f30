// Geometry and albedo of a synthetic head. The unit of length is 1/48 of the image height at scale
// 1. The origin is the head's center, with x to the right, y down and z towards the camera.

#ifndef FACESPACE_CORE_TRAIN_SYNTHETIC_HEAD_H_
#define FACESPACE_CORE_TRAIN_SYNTHETIC_HEAD_H_

#include <algorithm>
#include <array>

#include "core/train/synthetic/render.h"

namespace facespace {

struct Head {
  float half_width, half_height, half_depth, jaw_taper;
  float eye_x, eye_y, eye_half_width, eye_half_height, iris;
  float brow_rise, brow_half_height, brow_slope;
  float nose_y, nose_height, nose_half_width;
  float mouth_x, mouth_y, mouth_half_width, lip_half_height, smile;
  float cheek_height, skin, hair, shirt, beard;
  float hairline_y, parting, hair_depth, hair_end_y;
  bool glasses, bare;
};

// Returns the parameters of `person`, with the expression and jitter of `shot`.
Head MakeHead(int person, const RenderParams& shot);

// Semi-axes of the head's elliptical cross-section at one height, before relief is added.
struct Section {
  float half_width;
  float half_depth;
};
Section GetSection(const Head& head, float y);

// Returns the displacement of the nose, brows, cheeks, lips and chin from the ellipse's front.
float GetRelief(const Head& head, float x, float y);

// Returns the surface albedo. `pixel` is the width over which edges are antialiased.
float GetAlbedo(const Head& head, float x, float y, bool front, float pixel);

// Returns the hair's albedo, including the strand texture.
float GetHairAlbedo(const Head& head, float x, float y);

std::array<Point, 7> GetHeadLandmarks(const Head& head);

// Returns the fraction of a pixel that a shape covers, if its center is `depth` inside the edge.
inline float Coverage(float depth, float pixel) {
  return std::clamp(0.5F + depth / pixel, 0.F, 1.F);
}

inline float Blend(float background, float foreground, float alpha) {
  return background + (foreground - background) * alpha;
}

// Returns the approximate signed distance to an ellipse at the origin, positive inside.
float GetEllipseDepth(float x, float y, float half_width, float half_height);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_SYNTHETIC_HEAD_H_
