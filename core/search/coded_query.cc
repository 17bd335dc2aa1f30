#include "core/search/coded_query.h"

#include <algorithm>

namespace facespace {
namespace {

constexpr double kQ15One = 32768;

int16_t RoundToInt16(double value) { return static_cast<int16_t>(std::lrint(value)); }

}  // namespace

void CodedQuery::SetWeights(double planes_range) {
  // error_factor increases with depth, and tail_factor decreases.
  const double range = planes_range + kEnergyRange + planes.back().error_factor * error_range +
                       planes.front().tail_factor * kTailRange;
  // Reserves one unit per term for rounding.
  const auto terms = static_cast<double>(planes.size() + 3);
  double min_unit = range / std::max(kQ15One - 1 - terms, 1.0);
  for (const QueryPlane& plane : planes)
    min_unit = std::max(min_unit, std::abs(plane.scale) * 1.001);
  unit = static_cast<float>(min_unit);
  for (QueryPlane& plane : planes) {
    plane.weight = Replicate16(RoundToInt16(plane.scale * kQ15One / unit));
  }
}

BoundTerms CodedQuery::GetBoundTerms(size_t depth, float limit) const {
  const QueryPlane& last = planes[depth - 1];
  const float error_radius = 2 * (std::sqrt(limit) + last.query_error);
  const bool rounded = error_radius < last.error_factor;
  // Each term can be off by half a unit from its weight and half a unit from rounding.
  const float constant =
      (rounded ? last.rounded_constant - error_radius * last.query_error : last.constant) -
      unit * static_cast<float>(depth + 3);
  const double units = 1.0 / unit;
  const double max_total = std::floor((double{limit} - constant) * units);
  return {.energy = rounded ? RowNorm::kRoundedEnergy : RowNorm::kEnergy,
          .energy_weight = RoundToInt16((rounded ? 1 : last.energy_factor) * kEnergyRange * units),
          .error_weight =
              RoundToInt16((rounded ? error_radius : last.error_factor) * error_range * units),
          .tail_weight =
              RoundToInt16(depth < planes.size() ? last.tail_factor * kTailRange * units : 0),
          .limit = static_cast<int16_t>(std::clamp<double>(max_total, INT16_MIN, INT16_MAX)),
          .constant = constant,
          .unit = unit};
}

}  // namespace facespace
