// Histograms of an image's gradients and curvature, pooled in square cells.

#ifndef FACESPACE_CORE_FEATURES_CELLS_H_
#define FACESPACE_CORE_FEATURES_CELLS_H_

#include <array>
#include <vector>

#include "core/image/grey_image.h"

namespace facespace {

// The first group is the gradient in 8 directions, clockwise from +x. The second is positive
// (valley) and negative (ridge) curvature, each in 4 orientations, clockwise from horizontal.
inline constexpr int kBinsPerGroup = 8;
using Cell = std::array<float, 2 * kBinsPerGroup>;

// Returns the corresponding cell of the horizontally mirrored image.
Cell MirrorCell(const Cell& cell);

class CellMap {
 public:
  // Each group of bins is divided by its mean magnitude in the surrounding 3x3 cells.
  CellMap(const GreyImage& image, int cell_px, float black_level);

  // Returns the map with cells of twice the side.
  CellMap Downsample() const;

  // Interpolates bilinearly at `point`, in image pixels. Clamps to the outermost cell centres.
  Cell Interpolate(Point point) const;

 private:
  CellMap(int columns, int rows, int cell_px);

  const Cell& GetClampedCell(int column, int row) const;
  void AddRow(const std::vector<float>& planes, int width, int row);
  void NormalizeContrast();

  int columns_;
  int rows_;
  int cell_px_;
  std::vector<Cell> cells_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_CELLS_H_
