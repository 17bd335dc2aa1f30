// SIMD kernel that computes lower bounds on distances from the quantized codes.

#ifndef FACESPACE_CORE_SEARCH_CODE_SCAN_H_
#define FACESPACE_CORE_SEARCH_CODE_SCAN_H_

#include <cstdint>
#include <memory>
#include <span>

#include "core/model/matching.h"
#include "core/search/coded_query.h"
#include "core/search/codes.h"

namespace facespace {

// Number of queries that share each load of the codes.
inline constexpr size_t kTileQueries = 4;

// Maximum number of blocks per BoundChunk call.
inline constexpr size_t kChunkBlocks = 32;

struct ChunkBounds {
  static constexpr size_t kRows = kChunkBlocks * kBlockRows;

  float Lower(size_t row) const { return terms.Bound(totals[row]); }
  // The bound before the allowance for quantization error and unread planes is subtracted.
  float Estimate(size_t row) const { return terms.Bound(estimates[row]); }

  alignas(64) int16_t totals[kRows];
  alignas(64) int16_t estimates[kRows];
  uint16_t within[kRows + 1];  // Rows whose bound is at most the limit, ascending.
  size_t count;                // Number of entries in `within`.
  BoundTerms terms;
};

struct ChunkQuery {
  const CodedQuery* coded = nullptr;
  float limit = 0;
  ChunkBounds* result = nullptr;
};

// One plane of a block, unpacked to one byte per code in a kernel-specific order.
struct PlaneBytes {
  CodeLine lines[PlaneCodes::kLines][2];
};

// Cache of a chunk's unpacked planes. The first query tile that reads a plane fills it.
struct UnpackedCodes {
  UnpackedCodes(size_t planes, size_t blocks)
      : bytes(std::make_unique_for_overwrite<PlaneBytes[]>(planes * blocks)) {}

  std::unique_ptr<PlaneBytes[]> bytes;
  size_t depth = 0;  // Planes unpacked so far. Reset to 0 for each chunk.
};

struct Chunk {
  CodeTable table;
  size_t first_block = 0;
  size_t blocks = 0;
  size_t depth = 0;                   // Number of planes to read, at least 1.
  UnpackedCodes* unpacked = nullptr;  // Required for a full tile of queries.
};

// Writes the `result` of each query. `queries` has at most kTileQueries entries.
void BoundChunk(Metric metric, const Chunk& chunk, std::span<const ChunkQuery> queries);

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_CODE_SCAN_H_
