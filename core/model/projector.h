// The affine map from pixels or features to weights.

#ifndef FACESPACE_CORE_MODEL_PROJECTOR_H_
#define FACESPACE_CORE_MODEL_PROJECTOR_H_

#include <cstdint>
#include <span>
#include <vector>

namespace facespace {

// y = M (x - centre) + bias. Reading M is most of the cost, so each row is kept as 16-bit integers
// and one scale. That moves y[i] by at most max|M[i]| * |x - centre|_1 / 65534, and typically by
// 1e-5 * max|M[i]| * |x - centre|_2. Pixels are summed as integers, so they give the same weights
// on every CPU; features agree to float rounding. Immutable, so any thread may use it.
class Projector {
 public:
  Projector() = default;

  // `matrix` holds whole rows of `centre.size()` columns, and `bias` a value a row or nothing. All
  // are finite, and there is at least one column.
  Projector(std::span<const float> matrix, std::span<const float> centre,
            std::span<const float> bias = {});

  int rows() const { return static_cast<int>(scales_.size()); }
  int columns() const { return static_cast<int>(centre_.size()); }

  // Writes the leading `y.size()` weights, at most rows(), for an `x` of columns() values. Returns
  // |x - centre|^2, from which the distance from face space follows.
  double Apply(std::span<const uint8_t> x, std::span<float> y) const;
  double Apply(std::span<const float> x, std::span<float> y) const;

  // Applies the map to several images in one pass over M.
  struct Image {
    std::span<const uint8_t> x;
    std::span<float> y;
    double energy = 0;  // Output: the return value of Apply.
  };
  void ApplyEach(std::span<Image> images) const;

 private:
  // Aligned, so that no vector load straddles two cache lines.
  struct alignas(64) Line {
    static constexpr int kColumns = 32;
    int16_t values[kColumns];
  };

  size_t stride() const { return (centre_.size() + Line::kColumns - 1) & -size_t{Line::kColumns}; }
  const int16_t* codes() const { return reinterpret_cast<const int16_t*>(lines_.data()); }

  std::vector<Line> lines_;  // Rows of stride() columns, padded with zeros to whole groups.
  std::vector<double> scales_;
  std::vector<float> centre_;
  std::vector<double> bias_;
  std::vector<uint8_t> pixel_centre_;  // The nearest pixel values to the centre.
  std::vector<double> pixel_bias_;     // The bias, and the correction for rounding the centre.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_PROJECTOR_H_
