// Rows of weights in segments, with removal and compaction.

#ifndef FACESPACE_CORE_SEARCH_ROW_STORE_H_
#define FACESPACE_CORE_SEARCH_ROW_STORE_H_

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/model/matching.h"
#include "core/search/segment.h"

namespace facespace {

// A copy is a snapshot that any thread may read while the original keeps changing. Only the
// original may change, and it must call NextVersion after each copy.
class RowStore {
 public:
  // A segment, and the number of its rows that this version sees.
  struct Part {
    std::shared_ptr<Segment> segment;
    RowId first = 0;
    size_t rows = 0;
    size_t removed = 0;
  };

  struct Row {
    std::span<const float> weights;
    std::atomic<float>& cached_value;  // See Segment::cached_value.
  };

  explicit RowStore(const Matching& matching) : matching_(matching) {}

  const Matching& matching() const { return matching_; }
  std::span<const Part> parts() const { return parts_; }
  uint64_t version() const { return version_; }
  RowId next_id() const { return next_id_; }

  // `id` is a row of this version, here and in Remove.
  Row GetRow(RowId id) const;

  RowId Add(SubjectId subject, FaceId face, std::span<const float> weights);
  void Remove(RowId id);

  // Rewrites each segment that has lost a quarter of its rows, with the neighbours that then fit.
  void Compact();
  void NextVersion() { ++version_; }

 private:
  size_t GetMaxRows() const;
  std::pair<size_t, size_t> Locate(RowId id) const;  // The part and the row.
  std::shared_ptr<Segment> MakeSegment(size_t capacity,
                                       std::span<const Part> codebook_source) const;
  // Replaces the parts from `first` up to `end` by one that has their live rows.
  void Rewrite(size_t first, size_t end);

  Matching matching_;
  std::vector<Part> parts_;  // In the order of their rows' ids.
  RowId next_id_ = 0;
  uint64_t version_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_ROW_STORE_H_
