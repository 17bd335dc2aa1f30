#include "core/search/distance.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/search/distance.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace facespace::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

// Accumulates up to three sums over both vectors with `add(x, y, sums...)`, in a fixed order.
template <typename Add>
HWY_INLINE std::array<double, 3> AccumulateSums(const float* a, const float* b, size_t count,
                                                const Add& add) {
  const auto step = [&](auto d, size_t i, auto&... sums) HWY_ATTR {
    const hn::Rebind<float, decltype(d)> df;
    add(hn::PromoteTo(d, hn::LoadU(df, a + i)), hn::PromoteTo(d, hn::LoadU(df, b + i)), sums...);
  };
  const hn::ScalableTag<double> d;
  const size_t lanes = hn::Lanes(d);
  auto s0 = hn::Zero(d), s1 = s0, s2 = s0, s3 = s0, t0 = s0, t1 = s0, t2 = s0, t3 = s0, u0 = s0,
       u1 = s0, u2 = s0, u3 = s0;
  size_t i = 0;
  for (; i + 4 * lanes <= count; i += 4 * lanes) {
    step(d, i, s0, t0, u0);
    step(d, i + lanes, s1, t1, u1);
    step(d, i + 2 * lanes, s2, t2, u2);
    step(d, i + 3 * lanes, s3, t3, u3);
  }
  const hn::CappedTag<double, 1> d1;
  auto s = hn::Zero(d1), t = s, u = s;
  for (; i < count; ++i) step(d1, i, s, t, u);
  const auto total = [&](auto v0, auto v1, auto v2, auto v3, auto rest) HWY_ATTR {
    return hn::GetLane(hn::SumOfLanes(d, hn::Add(hn::Add(v0, v1), hn::Add(v2, v3)))) +
           hn::GetLane(rest);
  };
  return {total(s0, s1, s2, s3, s), total(t0, t1, t2, t3, t), total(u0, u1, u2, u3, u)};
}

double ComputeDotProduct(const float* a, const float* b, size_t count) {
  return AccumulateSums(a, b, count, [](auto x, auto y, auto& sum, auto&, auto&) HWY_ATTR {
    sum = hn::MulAdd(x, y, sum);
  })[0];
}

double ComputeExactDistance(Metric metric, const float* a, const float* b, size_t count) {
  if (metric == Metric::kL2) {
    return std::sqrt(
        AccumulateSums(a, b, count, [](auto x, auto y, auto& sum, auto&, auto&) HWY_ATTR {
          sum = hn::MulAdd(hn::Sub(x, y), hn::Sub(x, y), sum);
        })[0]);
  }
  if (metric == Metric::kL1) {
    return AccumulateSums(a, b, count, [](auto x, auto y, auto& sum, auto&, auto&) HWY_ATTR {
      sum = hn::Add(hn::Abs(hn::Sub(x, y)), sum);
    })[0];
  }
  const auto [ab, aa, bb] =
      AccumulateSums(a, b, count, [](auto x, auto y, auto& xy, auto& xx, auto& yy) HWY_ATTR {
        xy = hn::MulAdd(x, y, xy);
        xx = hn::MulAdd(x, x, xx);
        yy = hn::MulAdd(y, y, yy);
      });
  return aa * bb > 0 ? 1 - ab / std::sqrt(aa * bb) : 1;
}

}  // namespace facespace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace facespace {

HWY_EXPORT(ComputeDotProduct);
HWY_EXPORT(ComputeExactDistance);

float Distance(Metric metric, std::span<const float> a, std::span<const float> b) {
  return RoundDistance(
      HWY_DYNAMIC_DISPATCH(ComputeExactDistance)(metric, a.data(), b.data(), a.size()));
}

double Dot(std::span<const float> a, std::span<const float> b) {
  return HWY_DYNAMIC_DISPATCH(ComputeDotProduct)(a.data(), b.data(), a.size());
}

double GetNormalizationScale(Metric metric, std::span<const float> row) {
  const double energy = metric == Metric::kCosine ? Dot(row, row) : 0;
  return energy > 0 ? 1 / std::sqrt(energy) : 1;
}

float RoundDistance(double distance) {
  return static_cast<float>(std::clamp<double>(distance, 0, std::numeric_limits<float>::max()));
}

}  // namespace facespace
#endif  // HWY_ONCE
