// Synthetic faces with ground truth: a Lambertian head under one distant light, with the facial
// features in its albedo. All functions are deterministic and thread-safe.

#ifndef FACESPACE_CORE_TRAIN_SYNTHETIC_RENDER_H_
#define FACESPACE_CORE_TRAIN_SYNTHETIC_RENDER_H_

#include <array>
#include <optional>

#include "core/image/grey_image.h"

namespace facespace {

// Rendering parameters other than identity.
struct RenderParams {
  Size size{48, 48};
  int take = 0;                   // Seeds the sensor noise and a small jitter of the features.
  float light_azimuth_deg = 0;    // Positive is from the image's right.
  float light_elevation_deg = 0;  // Positive from above.
  Point shift_px{};               // Offset of the head from the image center.
  float scale = 1;                // At 1 the head is about 80% of the image height.
  float yaw_deg = 0;              // Positive turns the face to the image's right.
  float smile = 0;                // From -1 to 1.
  bool glasses = false;
  bool bare = false;           // Renders only the head, on black: no hair, ears or shoulders.
  std::optional<Box> cover{};  // Region occluded by a pattern that depends on `take`.
};

struct RenderedFace {
  GreyImage image;
  std::array<Point, 7> landmarks;  // The eye corners, the base of the nose, the mouth corners.
  Box head;                        // May extend beyond the image.
};

// `person` seeds the identity.
RenderedFace RenderFace(int person, const RenderParams& shot);

// As RenderFace, over the background `scene`, whose size overrides `shot.size`.
RenderedFace RenderFaceOn(GreyImage scene, int person, const RenderParams& shot);

// Returns parameters with small variations of lighting, pose and expression, seeded by `take`.
RenderParams MakeRenderParams(int person, int take, Size size);

// Renders a non-face image. `seed` % 4 selects noise, stripes, tiles or random shapes.
GreyImage RenderPattern(int seed, Size size);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_SYNTHETIC_RENDER_H_
