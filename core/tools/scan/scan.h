// Multi-scale sliding-window detection by distance from face space.

#ifndef FACESPACE_CORE_TOOLS_SCAN_SCAN_H_
#define FACESPACE_CORE_TOOLS_SCAN_SCAN_H_

#include <limits>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/progress.h"
#include "core/model/face_space.h"

namespace facespace {

// The cost that ranks windows. Lower is more face-like.
enum class ScanCost {
  kLikelihood,  // Negative log density, from the distances in and from face space.
  kDistance,    // The squared distance from face space.
  kTemplate,    // The squared distance from the mean.
};

// Maps command-line names to costs.
const std::vector<std::pair<std::string, ScanCost>>& ScanCostNames();

struct SceneOptions {
  ScanCost cost = ScanCost::kLikelihood;

  // If true, uses the face space as trained. If false, removes shading, contrast and the corners
  // from both the windows and the space; otherwise smooth background outranks most faces.
  bool as_trained = false;

  // Window widths in scene pixels. The default minimum is the larger of the model's window and 1/12
  // of the scene's shorter side. The default maximum is the largest that fits.
  std::optional<int> min_width_px{};
  std::optional<int> max_width_px{};
  int max_hits = 5;
};

struct ScanHit {
  Box box;
  float cost = 0;
  std::string space;  // Name of the best-fitting face space.
};

// The cost of a window that is blank, or that does not fit in the scene.
inline constexpr float kNoWindow = std::numeric_limits<float>::infinity();

struct ScanResult {
  std::vector<ScanHit> hits;  // Local minima with little overlap, lowest cost first.
  Size map_size;              // Size of the finest pyramid level.
  std::vector<float> map;     // Per pixel, the minimum cost of the windows centered on it.
};

// `spaces` must be non-empty and of equal size. Returns INVALID_REQUEST if no window fits,
// LIMIT_EXCEEDED for too many windows, and MODEL_UNSUITABLE for `as_trained` with a nonlinear
// normalization.
absl::StatusOr<ScanResult> Scan(const GreyImage& scene, std::span<const FaceSpace> spaces,
                                const SceneOptions& options, const Progress& progress = {});

// Renders the cost map at `size`, brightest where the cost is lowest.
GreyImage RenderCostMap(const ScanResult& result, Size size);

// Returns `scene` with a rectangle around each hit.
GreyImage DrawHits(GreyImage scene, std::span<const ScanHit> hits);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_SCAN_SCAN_H_
