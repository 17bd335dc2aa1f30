#include "core/model/projector.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

// The kernel keeps vectors in arrays, which SVE's cannot be. Those CPUs run the NEON kernel.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/model/projector.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace facespace::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Rows are taken four at a time, to share each load of x and keep four memory streams active.
constexpr size_t kGroupRows = 4;

// A step adds up to 2 * 255 * 32767 to a 32-bit lane, so 128 steps cannot overflow it. Floats are
// moved into doubles as often, which keeps their rounding error from growing with the length.
constexpr size_t kStepsPerFlush = 128;

using GroupSums = std::array<double, kGroupRows>;

template <class D>
HWY_INLINE double SumLanes(D d, hn::Vec<D> v) {
  constexpr size_t kLanes = hn::MaxLanes(D());
  HWY_ALIGN hn::TFromD<D> lanes[kLanes];
  hn::Store(v, d, lanes);
  // Integer addition is associative, so their sum vectorises.
  using Total = std::conditional_t<hwy::IsFloat<hn::TFromD<D>>(), double, int64_t>;
  return static_cast<double>(std::accumulate(lanes, lanes + kLanes, Total{0}));
}

// Writes x - centre, and returns its squared norm.
template <typename T>
HWY_INLINE double SubtractCentre(const T* x, const float* centre, size_t count, float* centred) {
  const hn::ScalableTag<float> d;
  const size_t step = hn::Lanes(d);
  double energy = 0;
  size_t i = 0;
  while (i + step <= count) {
    auto sum = hn::Zero(d);
    for (size_t n = 0; n < kStepsPerFlush / 4 && i + step <= count; ++n, i += step) {
      auto value = hn::Zero(d);
      if constexpr (hwy::IsFloat<T>()) {
        value = hn::LoadU(d, x + i);
      } else {
        const hn::RebindToSigned<decltype(d)> d32;
        value =
            hn::ConvertTo(d, hn::PromoteTo(d32, hn::LoadU(hn::Rebind<T, decltype(d)>(), x + i)));
      }
      value = hn::Sub(value, hn::LoadU(d, centre + i));
      if (centred != nullptr) hn::StoreU(value, d, centred + i);
      sum = hn::MulAdd(value, value, sum);
    }
    energy += SumLanes(d, sum);
  }
  for (; i < count; ++i) {
    const float value = x[i] - centre[i];
    if (centred != nullptr) centred[i] = value;
    energy += value * value;
  }
  return energy;
}

double CentreFeatures(const float* x, const float* centre, size_t count, float* centred) {
  return SubtractCentre(x, centre, count, centred);
}

// As above, but writes x - rounded, which is an integer.
double CentrePixels(const uint8_t* x, const float* centre, const uint8_t* rounded, size_t count,
                    int16_t* centred) {
  const hn::ScalableTag<int16_t> d;
  const hn::Rebind<uint8_t, decltype(d)> d8;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= count; i += hn::Lanes(d)) {
    const auto value = hn::PromoteTo(d, hn::LoadU(d8, x + i));
    hn::StoreU(hn::Sub(value, hn::PromoteTo(d, hn::LoadU(d8, rounded + i))), d, centred + i);
  }
  for (; i < count; ++i) centred[i] = static_cast<int16_t>(x[i] - rounded[i]);
  return SubtractCentre(x, centre, count, nullptr);
}

// Adds to each image's sums its products with a group of rows, over `count` columns. The totals are
// integers below 2^53.
template <size_t kImages>
HWY_INLINE void MultiplyTile(const int16_t* rows, const int16_t* images, size_t stride,
                             size_t count, GroupSums* sums) {
  const hn::CappedTag<int16_t, 32> d16;
  const hn::RepartitionToWide<decltype(d16)> d;
  const size_t step = hn::Lanes(d16);
  constexpr size_t kPairs = kImages * kGroupRows;
  for (size_t i = 0; i < count;) {
    hn::Vec<decltype(d)> first[kPairs], second[kPairs];
    HWY_UNROLL(16) for (size_t k = 0; k < kPairs; ++k) first[k] = second[k] = hn::Zero(d);
    for (const size_t end = std::min(count, i + kStepsPerFlush * step); i < end; i += step) {
      HWY_UNROLL(16) for (size_t k = 0; k < kPairs; ++k) {
        const auto image = hn::Load(d16, images + k / kGroupRows * stride + i);
        const auto row = hn::Load(d16, rows + k % kGroupRows * stride + i);
        first[k] = hn::ReorderWidenMulAccumulate(d, image, row, first[k], second[k]);
      }
    }
    HWY_UNROLL(16) for (size_t k = 0; k < kPairs; ++k) {
      sums[k / kGroupRows][k % kGroupRows] += SumLanes(d, hn::Add(first[k], second[k]));
    }
  }
}

// Applies MultiplyTile to all images. As many share each load of a row as the registers allow.
void MultiplyPixels(const int16_t* rows, const int16_t* images, size_t stride, size_t count,
                    std::span<GroupSums> sums) {
  constexpr size_t kImages = HWY_TARGET == HWY_AVX3 ? 4 : 2;
  size_t i = 0;
  for (; i + kImages <= sums.size(); i += kImages) {
    MultiplyTile<kImages>(rows, images + i * stride, stride, count, &sums[i]);
  }
  for (; i < sums.size(); ++i) MultiplyTile<1>(rows, images + i * stride, stride, count, &sums[i]);
}

template <class D>
HWY_INLINE hn::Vec<D> LoadCodes(D d, const int16_t* codes) {
  return hn::ConvertTo(
      d, hn::PromoteTo(hn::RebindToSigned<D>(), hn::Load(hn::Rebind<int16_t, D>(), codes)));
}

void MultiplyFeatures(const int16_t* rows, size_t stride, const float* x, double* sums) {
  const hn::CappedTag<float, 16> d;
  const size_t step = hn::Lanes(d);
  for (size_t i = 0; i < stride;) {
    auto a = hn::Zero(d), b = a, c = a, e = a;
    for (const size_t end = std::min(stride, i + kStepsPerFlush * step); i < end; i += step) {
      const auto v = hn::LoadU(d, x + i);
      a = hn::MulAdd(v, LoadCodes(d, rows + i), a);
      b = hn::MulAdd(v, LoadCodes(d, rows + stride + i), b);
      c = hn::MulAdd(v, LoadCodes(d, rows + 2 * stride + i), c);
      e = hn::MulAdd(v, LoadCodes(d, rows + 3 * stride + i), e);
    }
    sums[0] += SumLanes(d, a);
    sums[1] += SumLanes(d, b);
    sums[2] += SumLanes(d, c);
    sums[3] += SumLanes(d, e);
  }
}

}  // namespace facespace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace facespace {
namespace {

HWY_EXPORT(CentreFeatures);
HWY_EXPORT(CentrePixels);
HWY_EXPORT(MultiplyPixels);
HWY_EXPORT(MultiplyFeatures);

using HWY_NAMESPACE::GroupSums;
using HWY_NAMESPACE::kGroupRows;

// A group's rows of this many columns stay in the L1 cache across all images.
constexpr size_t kBlockColumns = 2048;

void WriteGroup(const GroupSums& sums, size_t first, const std::vector<double>& scales,
                const std::vector<double>& bias, std::span<float> y) {
  for (size_t row = first; row < std::min(y.size(), first + kGroupRows); ++row) {
    y[row] = static_cast<float>(sums[row - first] * scales[row] + bias[row]);
  }
}

}  // namespace

Projector::Projector(std::span<const float> matrix, std::span<const float> centre,
                     std::span<const float> bias)
    : scales_(matrix.size() / centre.size()),
      centre_(centre.begin(), centre.end()),
      bias_(bias.begin(), bias.end()) {
  bias_.resize(scales_.size());
  pixel_bias_ = bias_;
  for (const float value : centre) {
    pixel_centre_.push_back(static_cast<uint8_t>(std::lround(std::clamp(value, 0.0F, 255.0F))));
  }
  lines_.resize(hwy::RoundUpTo(scales_.size(), kGroupRows) * stride() / Line::kColumns);
  for (size_t row = 0; row < scales_.size(); ++row) {
    const std::span<const float> values = matrix.subspan(row * centre.size(), centre.size());
    float max_magnitude = 0;
    for (const float value : values) max_magnitude = std::max(max_magnitude, std::abs(value));
    scales_[row] = max_magnitude / 32767.0;
    const double inverse = max_magnitude > 0 ? 1 / scales_[row] : 0;
    int16_t* codes = reinterpret_cast<int16_t*>(lines_.data()) + row * stride();
    double rounding_residual = 0;
    for (size_t i = 0; i < values.size(); ++i) {
      codes[i] = static_cast<int16_t>(std::lrint(values[i] * inverse));
      rounding_residual += codes[i] * (pixel_centre_[i] - double{centre[i]});
    }
    pixel_bias_[row] += rounding_residual * scales_[row];
  }
}

double Projector::Apply(std::span<const uint8_t> x, std::span<float> y) const {
  Image image{x, y};
  ApplyEach({&image, 1});
  return image.energy;
}

void Projector::ApplyEach(std::span<Image> images) const {
  std::vector<Line> lines(images.size() * stride() / Line::kColumns);
  const auto centred = [&](size_t i) {
    return reinterpret_cast<int16_t*>(lines.data()) + i * stride();
  };
  size_t rows = 0;
  for (size_t i = 0; i < images.size(); ++i) {
    images[i].energy = HWY_DYNAMIC_DISPATCH(CentrePixels)(
        images[i].x.data(), centre_.data(), pixel_centre_.data(), centre_.size(), centred(i));
    rows = std::max(rows, images[i].y.size());
  }
  std::vector<GroupSums> sums;
  for (size_t row = 0; row < rows; row += kGroupRows) {
    sums.assign(images.size(), {});
    for (size_t column = 0; column < stride(); column += kBlockColumns) {
      const size_t count = std::min(kBlockColumns, stride() - column);
      HWY_DYNAMIC_DISPATCH(MultiplyPixels)(codes() + row * stride() + column, centred(0) + column,
                                           stride(), count, sums);
    }
    for (size_t i = 0; i < images.size(); ++i)
      WriteGroup(sums[i], row, scales_, pixel_bias_, images[i].y);
  }
}

double Projector::Apply(std::span<const float> x, std::span<float> y) const {
  std::vector<float> centred(stride());
  const double energy = HWY_DYNAMIC_DISPATCH(CentreFeatures)(x.data(), centre_.data(),
                                                             centre_.size(), centred.data());
  for (size_t row = 0; row < y.size(); row += kGroupRows) {
    GroupSums sums{};
    HWY_DYNAMIC_DISPATCH(MultiplyFeatures)(codes() + row * stride(), stride(), centred.data(),
                                           sums.data());
    WriteGroup(sums, row, scales_, bias_, y);
  }
  return energy;
}

}  // namespace facespace
#endif  // HWY_ONCE
