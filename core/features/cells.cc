#include "core/features/cells.h"

#include <algorithm>
#include <numeric>

#include "core/features/bins.h"

namespace facespace {
namespace {

constexpr int kBins = std::tuple_size_v<Cell>;

// Contrast below this, in log units, is mostly noise and is not amplified.
constexpr float kMinContrast = 0.02F;

void AddScaled(const Cell& cell, float weight, Cell& __restrict sum) {
  for (int k = 0; k < kBins; ++k) sum[k] += weight * cell[k];
}

// A pixel contributes to cell `before`, which may be -1, and to the next cell.
struct CellWeight {
  int before;
  float next_weight;
};

CellWeight GetCellWeight(int pixel, int cell_px) {
  const int halves = 2 * pixel + 1 + cell_px;
  return {halves / (2 * cell_px) - 1, (halves % (2 * cell_px)) / (2.0F * cell_px)};
}

}  // namespace

Cell MirrorCell(const Cell& c) {
  return {c[4], c[3],  c[2],  c[1], c[0],  c[7],  c[6],  c[5],
          c[8], c[11], c[10], c[9], c[12], c[15], c[14], c[13]};
}

CellMap::CellMap(int columns, int rows, int cell_px)
    : columns_(columns), rows_(rows), cell_px_(cell_px), cells_(columns * rows) {}

CellMap::CellMap(const GreyImage& image, int cell_px, float black_level)
    : CellMap((image.width + cell_px - 1) / cell_px, (image.height + cell_px - 1) / cell_px,
              cell_px) {
  const std::vector<float> smoothed = ComputeSmoothedLogImage(image, black_level);

  // Rows of pixels are pooled first, while each bin is still a plane that vectorises.
  std::vector<float> upper(kBins * GetPlaneLength(image.width));
  std::vector<float> lower(upper.size());
  for (int row = -1, y = 0; row < rows_; ++row) {
    for (; y < image.height && GetCellWeight(y, cell_px).before == row; ++y) {
      AccumulateRowBins(&smoothed[(y + 1) * (image.width + 2) + 1], image.width,
                        GetCellWeight(y, cell_px).next_weight, upper.data(), lower.data());
    }
    if (row >= 0) AddRow(upper, image.width, row);
    upper.swap(lower);
    std::ranges::fill(lower, 0.0F);
  }
  NormalizeContrast();
}

void CellMap::AddRow(const std::vector<float>& planes, int width, int row) {
  const int length = GetPlaneLength(width);
  Cell* cells = &cells_[row * columns_];
  for (int x = 0; x < width; ++x) {
    Cell pixel;
    for (int k = 0; k < kBins; ++k) pixel[k] = planes[k * length + x];
    const auto [before, next_weight] = GetCellWeight(x, cell_px_);
    if (before >= 0) AddScaled(pixel, 1 - next_weight, cells[before]);
    if (before + 1 < columns_) AddScaled(pixel, next_weight, cells[before + 1]);
  }
}

void CellMap::NormalizeContrast() {
  std::vector<float> sums(cells_.size());
  for (const int first : {0, kBinsPerGroup}) {
    for (size_t i = 0; i < cells_.size(); ++i) {
      sums[i] = std::reduce(cells_[i].begin() + first, cells_[i].begin() + first + kBinsPerGroup);
    }
    for (int y = 0; y < rows_; ++y) {
      const auto down = [&](int x) {
        return sums[std::max(y - 1, 0) * columns_ + x] + 2 * sums[y * columns_ + x] +
               sums[std::min(y + 1, rows_ - 1) * columns_ + x];
      };
      for (int x = 0; x < columns_; ++x) {
        const float contrast =
            (down(std::max(x - 1, 0)) + 2 * down(x) + down(std::min(x + 1, columns_ - 1))) / 16;
        const float scale = 1 / (contrast + kMinContrast * cell_px_ * cell_px_);
        for (int k = 0; k < kBinsPerGroup; ++k) cells_[y * columns_ + x][first + k] *= scale;
      }
    }
  }
}

const Cell& CellMap::GetClampedCell(int column, int row) const {
  return cells_[std::clamp(row, 0, rows_ - 1) * columns_ + std::clamp(column, 0, columns_ - 1)];
}

CellMap CellMap::Downsample() const {
  constexpr float kTaps[] = {0.125F, 0.375F, 0.375F, 0.125F};
  CellMap coarse((columns_ + 1) / 2, (rows_ + 1) / 2, 2 * cell_px_);
  for (int y = 0; y < coarse.rows_; ++y) {
    for (int x = 0; x < coarse.columns_; ++x) {
      Cell sum{};
      for (int v = 0; v < 4; ++v) {
        for (int u = 0; u < 4; ++u)
          AddScaled(GetClampedCell(2 * x + u - 1, 2 * y + v - 1), kTaps[u] * kTaps[v], sum);
      }
      coarse.cells_[y * coarse.columns_ + x] = sum;
    }
  }
  return coarse;
}

Cell CellMap::Interpolate(Point point) const {
  const auto to_cell_coordinate = [this](float pixel, int cells) {
    const float at = (pixel + 0.5F) / cell_px_ - 0.5F;
    return at > 0 ? std::min<float>(at, cells - 1) : 0;  // NaN gives 0.
  };
  const float x = to_cell_coordinate(point.x, columns_);
  const float y = to_cell_coordinate(point.y, rows_);
  const int column = static_cast<int>(x);
  const int row = static_cast<int>(y);
  const float right = x - column;
  const float down = y - row;
  Cell cell{};
  AddScaled(GetClampedCell(column, row), (1 - right) * (1 - down), cell);
  AddScaled(GetClampedCell(column + 1, row), right * (1 - down), cell);
  AddScaled(GetClampedCell(column, row + 1), (1 - right) * down, cell);
  AddScaled(GetClampedCell(column + 1, row + 1), right * down, cell);
  return cell;
}

}  // namespace facespace
