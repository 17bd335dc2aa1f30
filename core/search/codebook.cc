#include "core/search/codebook.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/search/distance.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/search/codebook.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace facespace::HWY_NAMESPACE {
namespace hn = hwy::HWY_NAMESPACE;

using Floats = hn::CappedTag<float, PlaneCodes::kLines>;
using Integers = hn::RebindToSigned<Floats>;

// Code c represents the value (c - kCenterCode) * step.
constexpr float kCenterCode = kMaxCode / 2.0F;

// Coordinates are clamped to this magnitude, so that sums of their squares are finite floats.
constexpr double kMaxCoordinate = 1e12;

HWY_INLINE float SumLanes(hn::Vec<Floats> v) { return hn::GetLane(hn::SumOfLanes(Floats(), v)); }

template <class D>
HWY_INLINE void NormalizeLanes(D d, const float* row, double scale, const double* mean, double gain,
                               float* point) {
  const hn::Rebind<float, D> df;
  const auto scaled = hn::Mul(hn::PromoteTo(d, hn::LoadU(df, row)), hn::Set(d, scale));
  const auto value = hn::Mul(hn::Sub(scaled, hn::LoadU(d, mean)), hn::Set(d, gain));
  const auto bounded =
      hn::Min(hn::Max(value, hn::Set(d, -kMaxCoordinate)), hn::Set(d, kMaxCoordinate));
  hn::StoreU(hn::DemoteTo(df, bounded), df, point);
}

// point = (row * scale - mean) * gain.
void NormalizePoint(std::span<const float> row, double scale, const double* mean, double gain,
                    float* point) {
  const hn::ScalableTag<double> d;
  size_t i = 0;
  for (; i + hn::Lanes(d) <= row.size(); i += hn::Lanes(d)) {
    NormalizeLanes(d, &row[i], scale, mean + i, gain, point + i);
  }
  for (; i < row.size(); ++i) {
    NormalizeLanes(hn::CappedTag<double, 1>(), &row[i], scale, mean + i, gain, point + i);
  }
}

// Quantizes one plane of a row. If `l1`, the error is the sum of absolute differences.
PlaneEnergies QuantizeRowPlane(const float* point, const float* steps, bool l1, int32_t* packed) {
  const Floats d;
  auto energies = hn::Zero(d), rounded = energies, errors = energies;
  for (size_t line = 0; line < PlaneCodes::kLines; line += hn::Lanes(d)) {
    auto word = hn::Zero(Integers());
    const auto round = [&](hn::Vec<Floats> value, hn::Vec<Floats> step) HWY_ATTR {
      const auto position = hn::Add(hn::Div(value, step), hn::Set(d, kCenterCode));
      const auto code =
          hn::NearestInt(hn::Min(hn::Max(position, hn::Zero(d)), hn::Set(d, kMaxCode)));
      const auto level = hn::Mul(hn::Sub(hn::ConvertTo(d, code), hn::Set(d, kCenterCode)), step);
      const auto residual = hn::Sub(value, level);
      rounded = hn::MulAdd(level, level, rounded);
      word = hn::Or(hn::ShiftLeft<4>(word), code);
      energies = hn::MulAdd(value, value, energies);
      errors = l1 ? hn::Add(hn::Abs(residual), errors) : hn::MulAdd(residual, residual, errors);
    };
    hn::Vec<Floats> v0, v1, v2, v3;
    hn::LoadInterleaved4(d, point + 4 * line, v0, v1, v2, v3);
    hn::Vec<Floats> s0, s1, s2, s3;
    hn::LoadInterleaved4(d, steps + 4 * line, s0, s1, s2, s3);
    round(v3, s3);
    round(v2, s2);
    round(v1, s1);
    round(v0, s0);
    hn::StoreU(word, Integers(), packed + line);
  }
  return {SumLanes(energies), SumLanes(rounded), SumLanes(errors)};
}

constexpr size_t kLeadingDimensions = 4 * QueryPlane::kLeadingLines;

// Quantizes one plane of a query to factors * unit / steps. The factors are signed bytes whose
// products cannot overflow 16 bits. After the leading dimensions, the unit is multiplied by ratio /
// 2^15. Returns the unit.
float QuantizeQueryPlane(const float* point, const float* steps, int32_t* factors, int* ratio,
                         PlaneEnergies* sums) {
  constexpr float kMaxFactor = 127;
  constexpr float kMaxFactorSum = INT16_MAX / kMaxCode - kPlaneDimensions;
  const Floats d;
  auto leading = hn::Set(d, 1e-20F), trailing = leading, leading_sum = hn::Zero(d),
       trailing_sum = leading_sum;
  for (size_t i = 0; i < kPlaneDimensions; i += hn::Lanes(d)) {
    const auto size = hn::Abs(hn::Mul(hn::LoadU(d, point + i), hn::LoadU(d, steps + i)));
    auto& largest = i < kLeadingDimensions ? leading : trailing;
    auto& sum = i < kLeadingDimensions ? leading_sum : trailing_sum;
    largest = hn::Max(largest, size);
    sum = hn::Add(sum, size);
  }
  const auto compute_min_unit = [&](hn::Vec<Floats> largest, hn::Vec<Floats> sum) HWY_ATTR {
    return std::max(hn::GetLane(hn::MaxOfLanes(d, largest)) / kMaxFactor,
                    SumLanes(sum) / kMaxFactorSum);
  };
  const float trailing_unit = compute_min_unit(trailing, trailing_sum);
  const float unit = std::max(compute_min_unit(leading, hn::Add(leading_sum, trailing_sum)),
                              trailing_unit * 1.001F);
  *ratio = static_cast<int>(trailing_unit / unit * 32768) + 1;

  auto energies = hn::Zero(d), rounded = energies, errors = energies;
  for (size_t i = 0; i < kPlaneDimensions; i += hn::Lanes(d)) {
    const auto value = hn::LoadU(d, point + i);
    const float dimension_unit = i < kLeadingDimensions ? unit : unit * (*ratio / 32768.0F);
    const auto resolution = hn::Div(hn::Set(d, dimension_unit), hn::LoadU(d, steps + i));
    const auto factor = hn::NearestInt(hn::Div(value, resolution));
    const auto level = hn::Mul(hn::ConvertTo(d, factor), resolution);
    const auto residual = hn::Sub(value, level);
    rounded = hn::MulAdd(level, level, rounded);
    hn::StoreU(factor, Integers(), factors + i);
    energies = hn::MulAdd(value, value, energies);
    errors = hn::MulAdd(residual, residual, errors);
  }
  *sums = {SumLanes(energies), SumLanes(rounded), SumLanes(errors)};
  return unit;
}

}  // namespace facespace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace facespace {
namespace {

HWY_EXPORT(NormalizePoint);
HWY_EXPORT(QuantizeRowPlane);
HWY_EXPORT(QuantizeQueryPlane);

using HWY_NAMESPACE::kCenterCode;
using HWY_NAMESPACE::kLeadingDimensions;
using HWY_NAMESPACE::kMaxCoordinate;

constexpr float kInfinity = std::numeric_limits<float>::infinity();

// Step of the optimal uniform 16-level quantizer of a normal variable, in standard deviations.
constexpr double kStepPerDeviation = 0.335;

// Step range, in units. The maximum keeps an L1 sum within 16 bits. Steps below the minimum would
// only increase the query's quantization error.
constexpr double kMinStep = 4;
constexpr double kMaxStep = 64;

// Relative safety margin on each term of a bound. It far exceeds float rounding error.
constexpr float kMargin = 0x1p-10F;

// Returns value / range in Q15 fixed point, rounded down and saturated.
int16_t ToQ15Floor(double value, double range) {
  return static_cast<int16_t>(
      static_cast<int>(std::clamp(value * (32768 / range) + 32768, 0.0, 65535.0)) - 32768);
}

// Returns value / range in Q15 fixed point, rounded up. Saturates at kUnbounded.
int16_t ToQ15Ceil(double value, double range) {
  return static_cast<int16_t>(std::min(value * (1 + kMargin) * (32768 / range) + 1, 32767.0));
}

void PackPairs(const int32_t* bytes, uint32_t (*words)[2]) {
  for (size_t line = 0; line < PlaneCodes::kLines; ++line, bytes += 4) {
    words[line][0] = Replicate16((bytes[0] & 0xFF) | ((bytes[2] & 0xFF) << 8));
    words[line][1] = Replicate16((bytes[1] & 0xFF) | ((bytes[3] & 0xFF) << 8));
  }
}

// Returns `sample` without outliers by norm, one of which would inflate every step.
std::vector<std::span<const float>> RemoveOutliers(std::span<const float* const> sample,
                                                   size_t size) {
  std::vector<double> energies;
  for (const float* row : sample) energies.push_back(Dot({row, size}, {row, size}));
  std::vector<double> ranked = energies;
  std::ranges::nth_element(ranked, ranked.begin() + std::ssize(ranked) * 3 / 4);
  std::vector<std::span<const float>> rows;
  for (size_t i = 0; i < sample.size(); ++i) {
    if (energies[i] <= 16 * ranked[ranked.size() * 3 / 4]) rows.emplace_back(sample[i], size);
  }
  return rows;
}

}  // namespace

Codebook::Codebook(Metric metric, size_t dimensions, std::span<const float* const> sample)
    : metric_(metric), mean_(dimensions), units_(hwy::DivCeil(dimensions, kPlaneDimensions)) {
  std::vector<double> variance(planes() * kPlaneDimensions);
  double count = 0;
  for (const std::span<const float> row : RemoveOutliers(sample, dimensions)) {
    const double scale = GetNormalizationScale(metric_, row), fraction = 1 / ++count;
    for (size_t i = 0; i < dimensions; ++i) {  // Welford's update.
      const double offset = row[i] * scale - mean_[i];
      mean_[i] += offset * fraction;
      variance[i] = (1 - fraction) * (variance[i] + offset * offset * fraction);
    }
  }
  const double total_deviation = std::sqrt(std::accumulate(variance.begin(), variance.end(), 0.0));
  // Under the cosine metric, the floor keeps the absolute rounding error within kMargin.
  gain_ = 1 / std::max(total_deviation, metric == Metric::kCosine ? 1e-3 : 1e-45);
  for (size_t plane = 0; plane < planes(); ++plane) {
    const std::span part(&variance[plane * kPlaneDimensions], kPlaneDimensions);
    const double to_step = gain_ * kStepPerDeviation;
    const double unit = std::max(std::sqrt(std::ranges::max(part)) * to_step, 1e-6) / kMaxStep;
    units_[plane] = static_cast<float>(unit);
    for (const double value : part) {
      const double multiple = std::max(std::round(std::sqrt(value) * to_step / unit), kMinStep);
      steps_.push_back(static_cast<float>(multiple) * units_[plane]);
    }
  }
}

// About ten times the typical quantization error. Under L1 that is a sum over dimensions.
double Codebook::GetErrorRange() const {
  return metric_ == Metric::kL1 ? std::sqrt(static_cast<double>(mean_.size())) : 1;
}

float Codebook::ToPoint(std::span<const float> row, float* point) const {
  HWY_DYNAMIC_DISPATCH(NormalizePoint)(row, GetNormalizationScale(metric_, row), mean_.data(),
                                       gain_, point);
  const double energy = Dot({point, row.size()}, {point, row.size()});
  const bool bounded = energy < kMaxCoordinate * kMaxCoordinate / 2;
  std::fill(point + (bounded ? row.size() : 0), point + steps_.size(), 0.0F);
  return bounded ? static_cast<float>(energy) : kInfinity;
}

void Codebook::EncodeBlock(const float* rows, const CodeTable& table, size_t block) const {
  const bool l1 = metric_ == Metric::kL1;
  std::vector<float> point(steps_.size());
  std::vector<PlaneEnergies> sums(planes());
  std::vector<double> tails(planes());
  const double error_range = GetErrorRange();
  for (size_t row = 0; row < kBlockRows; ++row) {
    const float energy = ToPoint({rows + row * mean_.size(), mean_.size()}, point.data());
    for (size_t plane = 0; plane < planes(); ++plane) {
      int32_t packed[PlaneCodes::kLines];
      const size_t first = plane * kPlaneDimensions;
      sums[plane] =
          HWY_DYNAMIC_DISPATCH(QuantizeRowPlane)(&point[first], &steps_[first], l1, packed);
      for (size_t line = 0; line < PlaneCodes::kLines; ++line) {
        table.codes_at(plane, block).lines[line].rows[row] = static_cast<int16_t>(packed[line]);
      }
    }
    for (size_t plane = planes() - 1; plane > 0; --plane) {
      tails[plane - 1] = tails[plane] + sums[plane].exact;
    }
    double rounded = 0, errors = 0;
    for (size_t plane = 0; plane < planes(); ++plane) {
      rounded += sums[plane].rounded;
      errors += sums[plane].error;
      const auto norm = [&](RowNorm norm_kind) -> int16_t& {
        return table.norms_at(plane, norm_kind, block).rows[row];
      };
      norm(RowNorm::kEnergy) = ToQ15Floor(energy * (1 - kMargin), kEnergyRange);
      norm(RowNorm::kRoundedEnergy) = ToQ15Floor(
          (rounded + tails[plane]) * (1 - kMargin) - errors * (1 + kMargin), kEnergyRange);
      norm(RowNorm::kTail) = l1 ? int16_t{0} : ToQ15Ceil(std::sqrt(tails[plane]), kTailRange);
      norm(RowNorm::kError) = energy == kInfinity || norm(RowNorm::kTail) == kUnbounded
                                  ? kUnbounded
                                  : ToQ15Ceil(l1 ? errors : std::sqrt(errors), error_range);
    }
  }
}

void Codebook::EncodeQuery(std::span<const float> query, CodedQuery& coded) const {
  std::vector<float> point(steps_.size());
  const float energy = ToPoint(query, point.data());
  coded.planes.resize(planes());
  coded.error_range = GetErrorRange();
  coded.SetWeights(metric_ == Metric::kL1
                       ? EncodeL1Query(point.data(), coded)
                       : EncodeDotQuery(point.data(), energy == kInfinity ? 0 : energy, coded));
  // With more planes, the accumulated rounding allowance would overflow a 16-bit total.
  if (energy == kInfinity || planes() > INT16_MAX / 2) {
    for (QueryPlane& plane : coded.planes) plane.constant = plane.rounded_constant = -kInfinity;
  }
}

// Over the planes read, let query q quantize to p and row r to s. By Cauchy-Schwarz,
//   |q - r|^2 >= |q|^2 + |r|^2 - 2 (p.s + |p| |r - s| + |q - p| |r| + |q_tail| |r_tail|),
// and 2 |q - p| |r| <= t |r|^2 + |q - p|^2 / t for any t > 0, which avoids a square root.
//
// For a row within d of the query, with e = |q - p| + |r - s|, the triangle inequality gives
//   |q - r|^2 >= |p - s|^2 - e^2 - 2 d e + (|q_tail| - |r_tail|)^2.
double Codebook::EncodeDotQuery(const float* point, float energy, CodedQuery& coded) const {
  double head_energy = 0, rounded = 0, errors = 0, omitted_term = 0, range = 0;
  for (size_t index = 0; index < planes(); ++index) {
    QueryPlane& plane = coded.planes[index];
    int32_t factors[kPlaneDimensions];
    PlaneEnergies sums;
    const size_t first = index * kPlaneDimensions;
    int ratio = 0;
    plane.scale = -2 * HWY_DYNAMIC_DISPATCH(QuantizeQueryPlane)(point + first, &steps_[first],
                                                                factors, &ratio, &sums);
    plane.ratio = Replicate16(ratio);
    PackPairs(factors, plane.factors);
    int sum[2] = {}, size[2] = {};
    for (size_t i = 0; i < kPlaneDimensions; ++i) {
      sum[i < kLeadingDimensions ? 0 : 1] += factors[i];
      size[i < kLeadingDimensions ? 0 : 1] += std::abs(factors[i]);
    }
    // The kernel sums codes that start at the lowest level, and rounds the sum once.
    const double fraction = ratio / 32768.0, offset = kCenterCode * (sum[0] + fraction * sum[1]);
    omitted_term += plane.scale * (0.5 - offset);
    range -= plane.scale * (kCenterCode * (size[0] + fraction * size[1]) + std::abs(offset) + 1);
    head_energy += sums.exact;
    rounded += sums.rounded;
    errors += sums.error;
    const double residual = std::sqrt(errors), t = std::clamp(residual, 1e-6, 0.5);
    const double tail = std::max(energy - head_energy, 0.0);
    plane.constant =
        static_cast<float>((energy - errors / t + omitted_term) - kMargin * (energy + errors / t));
    plane.energy_factor = static_cast<float>(1 - t);
    plane.error_factor = static_cast<float>(2 * (std::sqrt(head_energy) + residual));
    // `tail` is a difference of rounded sums, so it gets a small allowance.
    plane.tail_factor = static_cast<float>(2 * std::sqrt(tail + 1e-6 * energy));
    plane.query_error = static_cast<float>(residual * (1 + kMargin));
    plane.rounded_constant =
        static_cast<float>(rounded + tail + errors + omitted_term - kMargin * (energy + rounded));
  }
  return range;
}

// Let c be query q clamped to the quantizer's range. Let c quantize to p, and row r to s.
// Then |q - r| >= |q - s| - |r - s| >= |q - c| + |p - s| - |c - p| - |r - s|.
double Codebook::EncodeL1Query(const float* point, CodedQuery& coded) const {
  double constant = 0, range = 0;
  for (size_t index = 0; index < planes(); ++index) {
    int32_t factors[kPlaneDimensions], levels[kPlaneDimensions];
    for (size_t i = 0; i < kPlaneDimensions; ++i) {
      const float step = steps_[index * kPlaneDimensions + i];
      const float position = point[index * kPlaneDimensions + i] / step + kCenterCode;
      const float clamped = std::clamp<float>(position, 0, kMaxCode);
      levels[i] = static_cast<int32_t>(std::lrint(clamped));
      factors[i] = static_cast<int32_t>(std::lrint(step / units_[index]));
      range += step * kMaxCode;
      constant += step * (std::abs(position - clamped) * (1 - kMargin) -
                          std::abs(clamped - levels[i]) - kMargin);
    }
    QueryPlane& plane = coded.planes[index];
    plane = {};
    PackPairs(factors, plane.factors);
    PackPairs(levels, plane.levels);
    plane.scale = units_[index] * (1 - kMargin);
    plane.ratio = Replicate16(INT16_MAX);
    plane.constant = static_cast<float>(constant);
    plane.error_factor = 1;
    plane.query_error = kInfinity;
  }
  return range;
}

float Codebook::GetBoundLimit(float distance) const {
  // The exact distance may be any value that rounds to `distance`.
  double limit = std::nextafter(distance, kInfinity) * gain_;
  if (metric_ == Metric::kL2) limit *= limit;
  if (metric_ == Metric::kCosine) limit *= 2 * gain_;
  return RoundDistance(limit * (1 + kMargin) + kMargin);
}

}  // namespace facespace
#endif  // HWY_ONCE
