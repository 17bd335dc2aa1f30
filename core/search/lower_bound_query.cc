#include "core/search/lower_bound_query.h"

#include <array>
#include <cmath>

#include "core/search/distance.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/search/lower_bound_query.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace facespace::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Accumulates two sums over both vectors with `add(x, y, first, second)`.
template <typename Add>
HWY_INLINE std::array<float, 2> AccumulateFloatSums(const float* a, const float* b, size_t count,
                                                    const Add& add) {
  const hn::ScalableTag<float> d;
  const size_t lanes = hn::Lanes(d);
  auto s0 = hn::Zero(d), s1 = s0, t0 = s0, t1 = s0;
  size_t i = 0;
  for (; i + 2 * lanes <= count; i += 2 * lanes) {
    add(hn::LoadU(d, a + i), hn::LoadU(d, b + i), s0, t0);
    add(hn::LoadU(d, a + i + lanes), hn::LoadU(d, b + i + lanes), s1, t1);
  }
  const hn::CappedTag<float, 1> d1;
  auto s = hn::Zero(d1), t = s;
  for (; i < count; ++i) add(hn::LoadU(d1, a + i), hn::LoadU(d1, b + i), s, t);
  return {hn::GetLane(hn::SumOfLanes(d, hn::Add(s0, s1))) + hn::GetLane(s),
          hn::GetLane(hn::SumOfLanes(d, hn::Add(t0, t1))) + hn::GetLane(t)};
}

// Returns 0 if a sum is outside the range in which float has full precision.
float BoundDistance(Metric metric, const float* point, const float* row, size_t count) {
  const auto is_in_range = [](float sum) { return sum > 1e-30F && sum < INFINITY; };
  const float relative_error =
      static_cast<float>(count + 16) * 0x1p-22F;  // Relative error of a sum.
  if (metric == Metric::kCosine) {
    const auto [product, energy] =
        AccumulateFloatSums(point, row, count, [](auto x, auto y, auto& xy, auto& yy) HWY_ATTR {
          xy = hn::MulAdd(x, y, xy);
          yy = hn::MulAdd(y, y, yy);
        });
    return is_in_range(energy) ? 1 - product / std::sqrt(energy) - relative_error : 0;
  }
  if (metric == Metric::kL1) {
    const float sum = AccumulateFloatSums(
        point, row, count, [](auto x, auto y, auto& differences, auto&) HWY_ATTR {
          differences = hn::Add(hn::Abs(hn::Sub(x, y)), differences);
        })[0];
    return is_in_range(sum) ? sum * (1 - relative_error) : 0;
  }
  const float sum =
      AccumulateFloatSums(point, row, count, [](auto x, auto y, auto& differences, auto&) HWY_ATTR {
        differences = hn::MulAdd(hn::Sub(x, y), hn::Sub(x, y), differences);
      })[0];
  return is_in_range(sum) ? std::sqrt(sum) * (1 - relative_error) : 0;
}

}  // namespace facespace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace facespace {

HWY_EXPORT(BoundDistance);

LowerBoundQuery::LowerBoundQuery(Metric metric, std::span<const float> query)
    : metric_(metric), point_(query.begin(), query.end()) {
  const double scale = GetNormalizationScale(metric, query);
  if (scale == 1) return;
  for (float& value : point_) value = static_cast<float>(value * scale);
}

float LowerBoundQuery::ComputeLowerBound(std::span<const float> row) const {
  return HWY_DYNAMIC_DISPATCH(BoundDistance)(metric_, point_.data(), row.data(), row.size());
}

}  // namespace facespace
#endif  // HWY_ONCE
