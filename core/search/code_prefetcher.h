// Software prefetching of the quantized codes that a scan reads next.

#ifndef FACESPACE_CORE_SEARCH_CODE_PREFETCHER_H_
#define FACESPACE_CORE_SEARCH_CODE_PREFETCHER_H_

#include <algorithm>

#include "core/search/code_scan.h"

namespace facespace {

// Memory bandwidth is highest for sequential reads, so a chunk is read one plane at a time. The
// prefetcher runs kLookaheadBlocks ahead of the reader, and continues into the next chunk.
class CodePrefetcher {
 public:
  static constexpr size_t kLookaheadBlocks = 16;

  // `plane` is the first plane that the reader loads.
  CodePrefetcher(const Chunk& chunk, size_t plane) : chunk_(chunk) {
    const size_t planes = plane + kLookaheadBlocks / chunk.blocks;
    chunk_.first_block += planes / chunk.depth * chunk.blocks;
    plane_ = planes % chunk.depth;
    block_ = kLookaheadBlocks % chunk.blocks;
  }

  // Must be called once for each (plane, block) pair that is read.
  [[gnu::always_inline]] void Step() {
    const size_t block = std::min(chunk_.first_block + block_, chunk_.table.blocks - 1);
    const PlaneCodes& codes = chunk_.table.codes_at(plane_, block);
#pragma GCC unroll 8
    for (const CodeLine& line : codes.lines) __builtin_prefetch(&line);
    if (++block_ < chunk_.blocks) return;
    block_ = 0;
    if (++plane_ < chunk_.depth) return;
    plane_ = 0;
    chunk_.first_block += chunk_.blocks;
  }

 private:
  Chunk chunk_;
  size_t plane_;
  size_t block_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_CODE_PREFETCHER_H_
