#include "client/camera/motion_detector.h"

#include <cstdlib>
#include <cstring>

namespace facespace {
namespace {

constexpr int kCellSide = 8;
constexpr int kSamplesPerCell = 2 * kCellSide;  // Rows 2 and 6.

// Returns the sums of adjacent pairs among 8 bytes, in four 16-bit lanes.
uint64_t SumBytePairs(const uint8_t* bytes) {
  constexpr uint64_t kLowBytes = 0x00FF'00FF'00FF'00FF;
  uint64_t word = 0;
  std::memcpy(&word, bytes, sizeof(word));
  return (word & kLowBytes) + ((word >> 8) & kLowBytes);
}

}  // namespace

bool MotionDetector::DetectChange(const LumaPlane& plane) {
  const int column_count = plane.width / kCellSide;
  const int row_count = plane.height / kCellSide;
  sums_.resize(static_cast<size_t>(column_count) * row_count);
  uint16_t* sum = sums_.data();
  for (int row = 0; row < row_count; ++row) {
    const uint8_t* const upper = plane.data + (row * kCellSide + 2) * plane.stride;
    const uint8_t* const lower = upper + 4 * plane.stride;
    for (int x = 0; x < column_count * kCellSide; x += kCellSide) {
      // The product's top lane is the sum of all four.
      *sum++ = ((SumBytePairs(upper + x) + SumBytePairs(lower + x)) * 0x0001'0001'0001'0001) >> 48;
    }
  }

  if (plane.width == width_ && plane.height == height_) {
    const int min_difference = threshold_ * kSamplesPerCell;
    int changed_count = 0;
    for (size_t i = 0; i < sums_.size(); ++i) {
      changed_count += static_cast<int>(std::abs(sums_[i] - reference_sums_[i]) >= min_difference);
    }
    if (changed_count < kMinChangedCells) return false;
  }
  width_ = plane.width;
  height_ = plane.height;
  reference_sums_.swap(sums_);
  return true;
}

}  // namespace facespace
