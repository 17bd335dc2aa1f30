// Tells a changed frame from a still one.

#ifndef FACESPACE_CLIENT_CAMERA_MOTION_DETECTOR_H_
#define FACESPACE_CLIENT_CAMERA_MOTION_DETECTOR_H_

#include <cstddef>
#include <cstdint>
#include <vector>

namespace facespace {

struct LumaPlane {
  const uint8_t* data = nullptr;
  int width = 0;
  int height = 0;
  ptrdiff_t stride = 0;
};

// Compares the mean levels of 8x8 cells, which averages out sensor noise. The reference is the last
// frame that had changed, so that a slow change adds up. Not thread-safe.
class MotionDetector {
 public:
  // A face of 16 pixels, the smallest that the server searches for, covers 4 cells.
  static constexpr int kMinChangedCells = 4;

  // A cell has changed if its mean level differs by at least `threshold`. At 0 every frame has.
  explicit MotionDetector(int threshold) : threshold_(threshold) {}

  // The first frame has changed, and so has one of another size.
  bool DetectChange(const LumaPlane& plane);

 private:
  int threshold_;
  int width_ = 0;
  int height_ = 0;
  std::vector<uint16_t> reference_sums_;
  std::vector<uint16_t> sums_;
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CAMERA_MOTION_DETECTOR_H_
