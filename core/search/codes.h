// Memory layout of the 4-bit codes that a scan reads instead of the float rows.
//
// A plane is 32 dimensions and a block is 32 rows. A scan at depth n reads the first n planes and
// the norms for depth n, which account for quantization error and for the unread planes.

#ifndef FACESPACE_CORE_SEARCH_CODES_H_
#define FACESPACE_CORE_SEARCH_CODES_H_

#include <cstddef>
#include <cstdint>

namespace facespace {

inline constexpr size_t kPlaneDimensions = 32;
inline constexpr size_t kBlockRows = 32;
inline constexpr int kMaxCode = 15;

// 16 bits for each row of a block.
struct alignas(64) CodeLine {
  int16_t rows[kBlockRows];
};

// One plane of a block. Line j holds dimensions 4 j to 4 j + 3, low nibble first.
struct PlaneCodes {
  static constexpr size_t kLines = kPlaneDimensions / 4;
  CodeLine lines[kLines];
};

// Per-row values for each depth: Q15 fractions of a range, rounded conservatively.
enum class RowNorm : uint8_t {
  kEnergy,         // The squared norm.
  kRoundedEnergy,  // kEnergy with the read planes quantized, minus the squared error.
  kError,          // The norm of the read planes' quantization error, or kUnbounded.
  kTail,           // The norm of the unread planes.
};
inline constexpr size_t kRowNorms = 4;
inline constexpr double kEnergyRange = 4;
inline constexpr double kTailRange = 2;

// The kError of a row so far outside the quantizer's range that its codes give no bound.
inline constexpr int16_t kUnbounded = INT16_MAX;

// The codes of `blocks` blocks. Each plane and each norm is contiguous in memory.
struct CodeTable {
  PlaneCodes& codes_at(size_t plane, size_t block) const { return codes[plane * blocks + block]; }
  CodeLine& norms_at(size_t plane, RowNorm norm, size_t block) const {
    return norms[(plane * kRowNorms + static_cast<size_t>(norm)) * blocks + block];
  }

  PlaneCodes* codes = nullptr;
  CodeLine* norms = nullptr;
  size_t blocks = 0;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_CODES_H_
