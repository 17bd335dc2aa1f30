#include "core/search/code_scan.h"

#include <algorithm>
#include <bit>
#include <numeric>

#include "core/search/code_prefetcher.h"

// The kernel stores vectors in arrays, which SVE's sizeless types forbid. SVE CPUs use NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128)
// EMU128 takes Clang minutes to unroll, and is no faster than the scalar target.
#define HWY_BROKEN_EMU128 1
#define HWY_WANT_AVX3_DL
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/search/code_scan.cc"
#include "hwy/foreach_target.h"
// foreach_target.h must come first.
#include "hwy/cache_control.h"
#include "hwy/highway.h"

HWY_BEFORE_NAMESPACE();
namespace facespace::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR

// Without SIMD, unpacking codes costs more than the exact distance, so no row is pruned.
void BoundTile(Metric, const Chunk& chunk, std::span<const ChunkQuery> queries) {
  for (const ChunkQuery& query : queries) {
    ChunkBounds& result = *query.result;
    result.count = chunk.blocks * kBlockRows;
    result.terms = {};
    std::fill_n(result.totals, result.count, BoundTerms::kUnboundedTotal);
    std::fill_n(result.estimates, result.count, BoundTerms::kUnboundedTotal);
    std::iota(result.within, result.within + result.count, 0);
  }
}

#else

namespace hn = hwy::HWY_NAMESPACE;

using Int16s = hn::CappedTag<int16_t, kBlockRows>;
using Uint32s = hn::Repartition<uint32_t, Int16s>;
using Bytes = hn::Repartition<uint8_t, Int16s>;

constexpr size_t kLanes = hn::MaxLanes(Int16s());
constexpr size_t kLineVectors = kBlockRows / kLanes;

// Multiplies unsigned by signed bytes and adds adjacent products, which Highway 1.0 lacks. SSSE3
// has the instruction but uses the portable code, so that x86 machines test the path that Arm runs.
HWY_INLINE hn::Vec<Int16s> MultiplyAddPairs(hn::Vec<Bytes> a, hn::Vec<Bytes> b) {
#if HWY_TARGET == HWY_AVX3 || HWY_TARGET == HWY_AVX3_DL
  return {_mm512_maddubs_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_AVX2
  return {_mm256_maddubs_epi16(a.raw, b.raw)};
#elif HWY_TARGET == HWY_SSE4
  return {_mm_maddubs_epi16(a.raw, b.raw)};
#else
  const auto x = hn::BitCast(Int16s(), a);
  const auto y = hn::BitCast(Int16s(), b);
  const auto low =
      hn::Mul(hn::And(x, hn::Set(Int16s(), 0xFF)), hn::ShiftRight<8>(hn::ShiftLeft<8>(y)));
  return hn::Add(low, hn::Mul(hn::ShiftRight<8>(x), hn::ShiftRight<8>(y)));
#endif
}

// Optimization barrier. Reassociating the chain of additions would spill the accumulators.
HWY_INLINE void PreventReassociation([[maybe_unused]] hn::Vec<Int16s>& sum) {
#if HWY_ARCH_X86
  asm("" : "+v"(sum.raw));
#endif
}

HWY_INLINE hn::Vec<Bytes> Broadcast(uint32_t word) {
  return hn::BitCast(Bytes(), hn::Set(Uint32s(), word));
}

template <bool kL1>
HWY_INLINE hn::Vec<Int16s> ComputeTerms(hn::Vec<Bytes> codes, const QueryPlane& plane, size_t line,
                                        size_t nibble) {
  if constexpr (kL1) {
    const auto level = Broadcast(plane.levels[line][nibble]);
    codes = hn::Or(hn::SaturatedSub(codes, level), hn::SaturatedSub(level, codes));
  }
  return MultiplyAddPairs(codes, Broadcast(plane.factors[line][nibble]));
}

HWY_INLINE hn::Vec<Int16s> LoadLine(const CodeLine& line, size_t v) {
  return hn::Load(Int16s(), line.rows + v * kLanes);
}

HWY_INLINE hn::Vec<Int16s> ApplyWeight(hn::Vec<Int16s> value, uint32_t replicated_weight) {
  return hn::MulFixedPoint15(value, hn::BitCast(Int16s(), Broadcast(replicated_weight)));
}

// One 16-bit accumulator per row of a block.
struct BlockTotals {
  // On Arm, GCC would compile an implicit constructor without the target's attributes.
  HWY_INLINE BlockTotals() {}

  hn::Vec<Int16s> at[kLineVectors];
};

HWY_INLINE void Clear(BlockTotals& totals) {
  HWY_UNROLL(4) for (auto& total : totals.at) total = hn::Zero(Int16s());
}

// Loads dimensions 4 * line + nibble and 4 * line + nibble + 2 of each row.
HWY_INLINE hn::Vec<Bytes> LoadPairs(const PlaneCodes& codes, size_t line, size_t nibble, size_t v) {
  const auto halves = LoadLine(codes.lines[line], v);
  return hn::And(hn::BitCast(Bytes(), nibble == 0 ? halves : hn::ShiftRight<4>(halves)),
                 hn::Set(Bytes(), kMaxCode));
}

HWY_INLINE hn::Vec<Bytes> LoadPairs(const PlaneBytes& codes, size_t line, size_t nibble, size_t v) {
  return hn::BitCast(Bytes(), LoadLine(codes.lines[line][nibble], v));
}

// Adds the terms of lines [kFirst, kEnd). Fixed trip counts let the loops unroll, which keeps the
// accumulators in registers.
template <bool kL1, size_t kFirst, size_t kEnd, typename Codes, size_t kQueries>
HWY_INLINE void AddLines(const Codes& codes, const QueryPlane* const* queries,
                         BlockTotals (&sums)[kQueries]) {
  HWY_UNROLL(8) for (size_t line = kFirst; line < kEnd; ++line) {
    HWY_UNROLL(2) for (size_t nibble = 0; nibble < 2; ++nibble) {
      hn::Vec<Bytes> bytes[kLineVectors];
      HWY_UNROLL(4) for (size_t v = 0; v < kLineVectors; ++v) {
        bytes[v] = LoadPairs(codes, line, nibble, v);
      }
      HWY_UNROLL(4) for (size_t q = 0; q < kQueries; ++q) {
        HWY_UNROLL(4) for (size_t v = 0; v < kLineVectors; ++v) {
          const auto terms = ComputeTerms<kL1>(bytes[v], *queries[q], line, nibble);
          // PreventReassociation hides from the compiler that the initial sum is zero.
          const bool first = kFirst > 0 && line == kFirst && nibble == 0;
          sums[q].at[v] = first ? terms : hn::Add(sums[q].at[v], terms);
          PreventReassociation(sums[q].at[v]);
        }
      }
    }
  }
}

// VNNI accumulates four dimensions of a row per 32-bit lane. SSE4 emulates it with two
// instructions, so that machines without VNNI test this path.
#if HWY_TARGET == HWY_AVX3_DL || HWY_TARGET == HWY_SSE4

using Int32s = hn::Repartition<int32_t, Int16s>;

HWY_INLINE hn::Vec<Int32s> AddQuadProducts(hn::Vec<Int32s> sum, hn::Vec<Bytes> a,
                                           hn::Vec<Bytes> b) {
#if HWY_TARGET == HWY_AVX3_DL
  // Highway 1.0 detects AVX-512 VNNI for this target, but does not enable its intrinsics.
  asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(a.raw), "v"(b.raw));
  return sum;
#else
  return {_mm_add_epi32(sum.raw, _mm_madd_epi16(MultiplyAddPairs(a, b).raw, _mm_set1_epi16(1)))};
#endif
}

// Interleaves the vectors so that each holds all four dimensions of half of the rows, in the order
// that x86's pack instruction reverses.
HWY_INLINE void InterleavePairs(hn::Vec<Int16s>& first, hn::Vec<Int16s>& second) {
  const auto lower = hn::InterleaveLower(Int16s(), first, second);
  second = hn::InterleaveUpper(Int16s(), first, second);
  first = lower;
}

template <bool kL1, size_t kFirst, size_t kEnd>
HWY_INLINE void AddLines(const PlaneBytes& codes, const QueryPlane* const* queries,
                         BlockTotals (&sums)[kTileQueries]) {
  HWY_UNROLL(4) for (size_t v = 0; v < kLineVectors; ++v) {
    hn::Vec<Int32s> halves[kTileQueries][2];
    HWY_UNROLL(4) for (auto& pair : halves) pair[0] = pair[1] = hn::Zero(Int32s());
    HWY_UNROLL(8) for (size_t line = kFirst; line < kEnd; ++line) {
      HWY_UNROLL(4) for (size_t q = 0; q < kTileQueries; ++q) {
        uint32_t factors = 0;  // One copy of each nibble's factors.
        hwy::CopyBytes<4>(reinterpret_cast<const uint8_t*>(queries[q]->factors[line]) + 2,
                          &factors);
        HWY_UNROLL(2) for (size_t half = 0; half < 2; ++half) {
          halves[q][half] =
              AddQuadProducts(halves[q][half], LoadPairs(codes, line, half, v), Broadcast(factors));
        }
      }
    }
    HWY_UNROLL(4) for (size_t q = 0; q < kTileQueries; ++q) {
      sums[q].at[v] =
          hn::Add(sums[q].at[v], hn::ReorderDemote2To(Int16s(), halves[q][0], halves[q][1]));
    }
  }
}

#else

HWY_INLINE void InterleavePairs(hn::Vec<Int16s>& /*first*/, hn::Vec<Int16s>& /*second*/) {}

#endif

void Unpack(const Chunk chunk, UnpackedCodes& unpacked) {
  CodePrefetcher prefetcher(chunk, unpacked.depth);
  for (size_t plane = unpacked.depth; plane < chunk.depth; ++plane) {
    for (size_t block = 0; block < chunk.blocks; ++block) {
      prefetcher.Step();
      const PlaneCodes& codes = chunk.table.codes_at(plane, chunk.first_block + block);
      PlaneBytes& bytes = unpacked.bytes[plane * chunk.blocks + block];
      HWY_UNROLL(8) for (size_t line = 0; line < PlaneCodes::kLines; ++line) {
        HWY_UNROLL(4) for (size_t v = 0; v < kLineVectors; ++v) {
          auto first = hn::BitCast(Int16s(), LoadPairs(codes, line, 0, v));
          auto second = hn::BitCast(Int16s(), LoadPairs(codes, line, 1, v));
          InterleavePairs(first, second);
          hn::Store(first, Int16s(), bytes.lines[line][0].rows + v * kLanes);
          hn::Store(second, Int16s(), bytes.lines[line][1].rows + v * kLanes);
        }
      }
    }
    unpacked.depth = plane + 1;
  }
}

template <bool kL1, size_t kQueries, typename Codes>
HWY_INLINE void AddPlane(const Codes& codes, const QueryPlane* const (&queries)[kQueries],
                         BlockTotals* totals) {
  BlockTotals sums[kQueries];
  HWY_UNROLL(4) for (BlockTotals& block : sums) Clear(block);
  AddLines<kL1, QueryPlane::kLeadingLines, PlaneCodes::kLines>(codes, queries, sums);
  HWY_UNROLL(4) for (size_t q = 0; q < kQueries; ++q) {
    HWY_UNROLL(4) for (auto& sum : sums[q].at) sum = ApplyWeight(sum, queries[q]->ratio);
  }
  AddLines<kL1, 0, QueryPlane::kLeadingLines>(codes, queries, sums);
  HWY_UNROLL(4) for (size_t q = 0; q < kQueries; ++q) {
    HWY_UNROLL(4) for (size_t v = 0; v < kLineVectors; ++v) {
      totals[q].at[v] = hn::Add(totals[q].at[v], ApplyWeight(sums[q].at[v], queries[q]->weight));
    }
  }
}

// Inputs for converting one query's totals to bounds. The norm pointers start at the chunk.
struct FinishParams {
  const CodeLine* energy;
  const CodeLine* error;
  const CodeLine* tail;
  uint32_t energy_weight;
  uint32_t error_weight;
  uint32_t tail_weight;
  uint32_t limit;
  ChunkBounds* result;
};

// Returns true if any row of the block is within the limit.
template <bool kTail>
HWY_INLINE bool FinishBlock(const FinishParams& params, size_t block, const BlockTotals& totals,
                            const BlockTotals& ceilings) {
  const Int16s d;
  auto min_total = hn::Zero(d);
  HWY_UNROLL(4) for (size_t v = 0; v < kLineVectors; ++v) {
    const auto estimate =
        hn::Add(totals.at[v], ApplyWeight(LoadLine(params.energy[block], v), params.energy_weight));
    auto allowance = ApplyWeight(LoadLine(params.error[block], v), params.error_weight);
    if constexpr (kTail) {
      allowance =
          hn::Add(allowance, ApplyWeight(LoadLine(params.tail[block], v), params.tail_weight));
    }
    const auto total = hn::Min(hn::Sub(estimate, allowance), ceilings.at[v]);
    hn::Store(estimate, d, params.result->estimates + block * kBlockRows + v * kLanes);
    hn::Store(total, d, params.result->totals + block * kBlockRows + v * kLanes);
    min_total = v == 0 ? total : hn::Min(min_total, total);
  }
  return !hn::AllTrue(d, hn::Gt(min_total, hn::BitCast(d, Broadcast(params.limit))));
}

// Returns INT16_MIN for each unbounded row and INT16_MAX for the others.
HWY_INLINE BlockTotals ComputeCeilings(const CodeLine& errors) {
  const Int16s d;
  BlockTotals ceilings;
  HWY_UNROLL(4) for (size_t v = 0; v < kLineVectors; ++v) {
    const auto unbounded = hn::Eq(LoadLine(errors, v), hn::Set(d, kUnbounded));
    ceilings.at[v] = hn::Xor(hn::VecFromMask(d, unbounded), hn::Set(d, INT16_MAX));
  }
  return ceilings;
}

// `blocks` is a bit mask of the blocks that have a row within the limit.
HWY_INLINE void ListRows(uint32_t blocks, ChunkBounds& result) {
  const Int16s d;
  const auto limit = hn::Set(d, result.terms.limit);
  size_t count = 0;
  for (; blocks != 0; blocks &= blocks - 1) {
    const size_t first = std::countr_zero(blocks) * kBlockRows;
    uint32_t pruned_mask = 0;
    HWY_UNROLL(4) for (size_t v = 0; v < kLineVectors; ++v) {
      uint8_t bytes[8] = {};
      hn::StoreMaskBits(d, hn::Gt(hn::Load(d, result.totals + first + v * kLanes), limit), bytes);
      uint32_t bits = 0;
      hwy::CopyBytes<sizeof(bits)>(bytes, &bits);
      pruned_mask |= bits << (v * kLanes);
    }
    // Emits two rows per iteration, the second without a branch. Few blocks have three.
    for (uint32_t rows = ~pruned_mask; rows != 0;) {
      HWY_UNROLL(2) for (int i = 0; i < 2; ++i) {
        result.within[count] = static_cast<uint16_t>(first + std::countr_zero(rows));
        count += rows != 0 ? 1 : 0;
        rows &= rows - 1;
      }
    }
  }
  result.count = count;
}

FinishParams MakeFinishParams(const Chunk& chunk, const ChunkQuery& query) {
  const BoundTerms terms = query.coded->GetBoundTerms(chunk.depth, query.limit);
  query.result->terms = terms;
  const auto lines = [&](RowNorm norm) {
    return &chunk.table.norms_at(chunk.depth - 1, norm, chunk.first_block);
  };
  return {lines(terms.energy),
          lines(RowNorm::kError),
          lines(RowNorm::kTail),
          Replicate16(terms.energy_weight),
          Replicate16(terms.error_weight),
          Replicate16(terms.tail_weight),
          Replicate16(terms.limit),
          query.result};
}

template <bool kTail>
HWY_INLINE void PrefetchNorms(const FinishParams& params, size_t block) {
  hwy::Prefetch(params.energy + block);
  hwy::Prefetch(params.error + block);
  if constexpr (kTail) hwy::Prefetch(params.tail + block);
}

template <bool kL1, bool kTail>
HWY_NOINLINE void BoundForSingleQuery(const Chunk chunk, const ChunkQuery& query) {
  const FinishParams params = MakeFinishParams(chunk, query);
  CodePrefetcher prefetcher(chunk, 0);
  BlockTotals totals[kChunkBlocks];
  for (size_t plane = 0; plane < chunk.depth; ++plane) {
    const QueryPlane factors = query.coded->planes[plane];  // A local copy stays in registers.
    const PlaneCodes* const codes = &chunk.table.codes_at(plane, chunk.first_block);
    for (size_t i = 0; i < chunk.blocks; ++i) {
      prefetcher.Step();
      if (plane == 0) {
        PrefetchNorms<kTail>(params, i);
        Clear(totals[i]);
      }
      AddPlane<kL1>(codes[i], {&factors}, &totals[i]);
    }
  }
  uint32_t within = 0;
  for (size_t i = 0; i < chunk.blocks; ++i) {
    within |= uint32_t{FinishBlock<kTail>(params, i, totals[i], ComputeCeilings(params.error[i]))}
              << i;
  }
  ListRows(within, *query.result);
}

template <bool kTail>
HWY_NOINLINE void BoundForTile(const Chunk chunk, const ChunkQuery* queries) {
  const QueryPlane* first_planes[kTileQueries];
  FinishParams params[kTileQueries];
  for (size_t q = 0; q < kTileQueries; ++q) {
    params[q] = MakeFinishParams(chunk, queries[q]);
    first_planes[q] = queries[q].coded->planes.data();
  }
  const PlaneBytes* const unpacked = chunk.unpacked->bytes.get();
  const size_t last_block = chunk.table.blocks - 1 - chunk.first_block;
  uint32_t within[kTileQueries] = {};
  for (size_t i = 0; i < chunk.blocks; ++i) {
    PrefetchNorms<kTail>(params[0], std::min(i + CodePrefetcher::kLookaheadBlocks, last_block));
    BlockTotals totals[kTileQueries];
    HWY_UNROLL(4) for (BlockTotals& block : totals) Clear(block);
    for (size_t plane = 0; plane < chunk.depth; ++plane) {
      const QueryPlane* planes[kTileQueries];
      HWY_UNROLL(4) for (size_t q = 0; q < kTileQueries; ++q) planes[q] = first_planes[q] + plane;
      AddPlane<false>(unpacked[plane * chunk.blocks + i], planes, totals);
    }
    const BlockTotals ceilings = ComputeCeilings(params[0].error[i]);
    HWY_UNROLL(4) for (size_t q = 0; q < kTileQueries; ++q) {
      within[q] |= uint32_t{FinishBlock<kTail>(params[q], i, totals[q], ceilings)} << i;
    }
  }
  for (size_t q = 0; q < kTileQueries; ++q) ListRows(within[q], *queries[q].result);
}

template <bool kTail>
void BoundDotProducts(const Chunk& chunk, std::span<const ChunkQuery> queries) {
  if (queries.size() == kTileQueries) {
    if (chunk.unpacked->depth < chunk.depth) Unpack(chunk, *chunk.unpacked);
    BoundForTile<kTail>(chunk, queries.data());
  } else {
    for (const ChunkQuery& query : queries) BoundForSingleQuery<false, kTail>(chunk, query);
  }
}

// Under L1, unread planes contribute 0 to the bound.
void BoundTile(Metric metric, const Chunk& chunk, std::span<const ChunkQuery> queries) {
  if (metric == Metric::kL1) {
    for (const ChunkQuery& query : queries) BoundForSingleQuery<true, false>(chunk, query);
  } else if (chunk.depth < queries[0].coded->planes.size()) {
    BoundDotProducts<true>(chunk, queries);
  } else {
    BoundDotProducts<false>(chunk, queries);
  }
}

#endif  // HWY_TARGET == HWY_SCALAR

}  // namespace facespace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace facespace {

HWY_EXPORT(BoundTile);

void BoundChunk(Metric metric, const Chunk& chunk, std::span<const ChunkQuery> queries) {
  HWY_DYNAMIC_DISPATCH(BoundTile)(metric, chunk, queries);
}

}  // namespace facespace
#endif  // HWY_ONCE
