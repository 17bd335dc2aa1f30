// A quantized query, in the layout that the scan kernel multiplies with codes.
//
// The kernel accumulates each plane's sum and three of the row's norms in 16 bits, each multiplied
// by a Q15 weight. The row's lower bound is constant + unit * total.

#ifndef FACESPACE_CORE_SEARCH_CODED_QUERY_H_
#define FACESPACE_CORE_SEARCH_CODED_QUERY_H_

#include <cmath>
#include <cstdint>
#include <vector>

#include "core/search/codes.h"

namespace facespace {

// Replicates a 16-bit value in 32 bits, which CPUs broadcast from memory at no extra cost.
inline uint32_t Replicate16(int value) {
  return (static_cast<uint32_t>(value) & 0xFFFFU) * 0x10001U;
}

// A code's term is factor * code, or factor * |code - level| under L1. A plane's sum is the sum of
// its leading lines' terms plus `ratio` times the sum of the others. The others use a finer unit,
// because the first dimensions of an eigenspace have far larger variance.
struct QueryPlane {
  static constexpr size_t kLeadingLines = 2;

  // [line][nibble]: the replicated bytes of dimensions 4 * line + nibble and that plus 2.
  uint32_t factors[PlaneCodes::kLines][2];
  uint32_t levels[PlaneCodes::kLines][2];
  uint32_t ratio;   // Q15, replicated.
  uint32_t weight;  // Q15, replicated.
  float scale;      // Value of one unit of the plane's sum.

  // For a scan that ends with this plane, the bound is the planes' contribution
  //   + constant + energy_factor * energy - error_factor * error - tail_factor * tail.
  float constant;
  float energy_factor;
  float error_factor;
  float tail_factor;
  float rounded_constant;  // Replaces `constant` with RowNorm::kRoundedEnergy.
  float query_error;       // Norm of the quantization error through this plane. Infinite under L1.
};

// Coefficients that convert the totals of a scan at one depth to bounds.
struct BoundTerms {
  // The total of an unbounded row.
  static constexpr int16_t kUnboundedTotal = INT16_MIN;

  float Bound(int16_t total) const;

  RowNorm energy;
  int16_t energy_weight;
  int16_t error_weight;
  int16_t tail_weight;
  int16_t limit;  // Maximum total that is within the limit.
  float constant;
  float unit;
};

struct CodedQuery {
  // Chooses `unit` so that no total overflows. `planes_range` bounds the planes' contribution.
  void SetWeights(double planes_range);

  // Quantization errors are weighted by the smaller of the query's norm and sqrt(`limit`). In the
  // second case the bound is valid only for rows within `limit`, which suffices for pruning.
  BoundTerms GetBoundTerms(size_t depth, float limit) const;

  std::vector<QueryPlane> planes;
  double error_range = 1;
  float unit = 1;
};

inline float BoundTerms::Bound(int16_t total) const {
  return total == kUnboundedTotal ? -INFINITY : constant + unit * static_cast<float>(total);
}

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_CODED_QUERY_H_
