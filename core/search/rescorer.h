// Exact rescoring, for one query, of the rows that the quantized scan did not prune.

#ifndef FACESPACE_CORE_SEARCH_RESCORER_H_
#define FACESPACE_CORE_SEARCH_RESCORER_H_

#include <span>
#include <vector>

#include "core/search/code_scan.h"
#include "core/search/lower_bound_query.h"
#include "core/search/nearest_subjects.h"
#include "core/search/row_store.h"

namespace facespace {

// Reading a float row costs as much as the codes of dozens of rows, and the limit decreases during
// the scan. So only a few promising rows are scored immediately, to lower the limit. The others are
// deferred with their bounds, and most are pruned later without being read.
class Rescorer {
 public:
  // The arguments must outlive the Rescorer.
  Rescorer(const RowStore& store, std::span<const float> query, const SearchOptions& options);

  // Sets the segment to which subsequent calls refer.
  void BeginSegment(const Segment& segment);

  const CodedQuery& coded_query() const { return coded_; }
  float bound_limit() const { return bound_limit_; }

  // Scores or defers the rows that `bounds` lists as within the limit.
  void AddSurvivors(const Chunk& chunk, const ChunkBounds& bounds);

  // Scores rows [first, end), which have no codes.
  void ScoreRows(size_t first, size_t end);

  std::vector<Hit> Finish();

 private:
  struct DeferredRow {
    float lower;
    uint32_t row;
    const Segment* segment;
  };

  void ScoreBestEstimates(size_t first_row, const ChunkBounds& bounds);
  bool IsEligible(const Segment& segment, size_t row) const;
  void Score(const Segment& segment, size_t row);
  void PruneDeferred();
  void ScoreDeferred();

  // Calls `visit(entry)` for each deferred row, prefetching its first `dimensions` weights.
  template <typename Visit>
  void ForEachDeferred(size_t dimensions, const Visit& visit);

  const RowStore& store_;
  std::span<const float> query_;
  LowerBoundQuery lower_bound_query_;
  const SubjectFilter& filter_;
  NearestSubjects nearest_;
  const Segment* segment_ = nullptr;
  CodedQuery coded_;
  float bound_limit_ = 0;
  size_t depth_ = 0;  // Scan depth of the latest chunk.
  std::vector<DeferredRow> deferred_;
  size_t prune_threshold_ = 1024;  // Size of deferred_ that triggers PruneDeferred.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_RESCORER_H_
