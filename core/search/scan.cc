#include "core/search/scan.h"

#include <algorithm>
#include <optional>

#include "core/search/code_scan.h"
#include "core/search/rescorer.h"

namespace facespace {
namespace {

// Adapts the number of planes to read. If the leading dimensions hold most of the variance, or the
// limit is tight, a few planes prune nearly every row. The controller tries a smaller depth each
// time the scanned row count grows by half, and backs off when too many rows survive.
class DepthController {
 public:
  // Rescoring one row costs as much as reading one plane of `rows_per_rescore` rows.
  DepthController(size_t planes, size_t rows_per_rescore)
      : planes_(planes), depth_(planes), rows_per_rescore_(rows_per_rescore) {}

  size_t depth() const { return depth_; }

  // Returns whether to accept a chunk in which `survivors` of `rows` rows were not pruned. If it
  // returns false, depth() has increased.
  bool Accept(size_t survivors, size_t rows) {
    const size_t deeper = std::min(planes_, depth_ + std::max<size_t>(1, depth_ / 2));
    // The excess accumulates across chunks, so that a single outlier does not change the depth.
    const size_t allowed = rows * (deeper - depth_);
    excess_ = std::max(excess_ + survivors * rows_per_rescore_, allowed) - allowed;
    if (deeper > depth_ && excess_ > 2 * allowed) {
      depth_ = deeper;
      excess_ = 0;
      next_probe_rows_ = scanned_ + scanned_ / 2;
      return false;
    }
    scanned_ += rows;
    if (depth_ > 1 && scanned_ > next_probe_rows_ &&
        survivors * rows_per_rescore_ <= rows * depth_) {
      depth_ -= std::max<size_t>(1, depth_ / 3);
      excess_ = 0;
    }
    return true;
  }

 private:
  size_t planes_;
  size_t depth_;
  size_t rows_per_rescore_;
  size_t scanned_ = 0;
  size_t next_probe_rows_ = 0;
  size_t excess_ = 0;
};

void ScanChunk(Metric metric, Chunk chunk, std::span<Rescorer> tile, DepthController& controller) {
  ChunkBounds bounds[kTileQueries];
  ChunkQuery queries[kTileQueries];
  for (size_t q = 0; q < tile.size(); ++q) {
    queries[q] = {&tile[q].coded_query(), tile[q].bound_limit(), &bounds[q]};
  }
  size_t survivors = 0;
  do {
    chunk.depth = controller.depth();
    BoundChunk(metric, chunk, {queries, tile.size()});
    survivors = 0;
    for (size_t q = 0; q < tile.size(); ++q) survivors += bounds[q].count;
  } while (!controller.Accept(survivors, chunk.blocks * kBlockRows * tile.size()));
  for (size_t q = 0; q < tile.size(); ++q) {
    if (bounds[q].count > 0) tile[q].AddSurvivors(chunk, bounds[q]);
  }
}

}  // namespace

std::vector<std::vector<Hit>> ScanParts(const RowStore& store,
                                        std::span<const RowStore::Part> parts,
                                        std::span<const Query> queries) {
  const size_t dimensions = store.matching().dimensions;
  std::vector<Rescorer> rescorers;
  rescorers.reserve(queries.size());
  for (const Query& query : queries) rescorers.emplace_back(store, query.weights, query.options);
  // A float row is eight times the size of its codes. In a batch, the codes are already cached.
  const size_t planes = (dimensions - 1) / kPlaneDimensions + 1;
  const size_t rows_per_rescore = (planes + 2) * (rescorers.size() == 1 ? 8 : 16);
  std::vector controllers((rescorers.size() - 1) / kTileQueries + 1,
                          DepthController(planes, rows_per_rescore));
  const size_t chunk_blocks = std::clamp<size_t>(8 * kChunkBlocks / planes, 2, kChunkBlocks);
  std::optional<UnpackedCodes> unpacked;
  if (queries.size() >= kTileQueries) {
    size_t max_rows = 0;
    for (const RowStore::Part& part : parts) max_rows = std::max(max_rows, part.rows);
    unpacked.emplace(planes, std::min(chunk_blocks, max_rows / kBlockRows));
  }

  for (const RowStore::Part& part : parts) {
    const Segment& segment = *part.segment;
    const size_t blocks = segment.codebook() ? part.rows / kBlockRows : 0;
    for (Rescorer& rescorer : rescorers) rescorer.BeginSegment(segment);
    for (size_t block = 0; block < blocks; block += chunk_blocks) {
      Chunk chunk{segment.table(), block, std::min(chunk_blocks, blocks - block)};
      if (unpacked) {
        unpacked->depth = 0;
        chunk.unpacked = &*unpacked;
      }
      for (size_t first = 0; first < rescorers.size(); first += kTileQueries) {
        const std::span tile(&rescorers[first], std::min(kTileQueries, rescorers.size() - first));
        ScanChunk(store.matching().metric, chunk, tile, controllers[first / kTileQueries]);
      }
    }
    for (Rescorer& rescorer : rescorers) rescorer.ScoreRows(blocks * kBlockRows, part.rows);
  }
  std::vector<std::vector<Hit>> results;
  results.reserve(rescorers.size());
  for (Rescorer& rescorer : rescorers) results.push_back(rescorer.Finish());
  return results;
}

}  // namespace facespace
