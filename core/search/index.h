// Exact search for the subjects nearest to a vector of weights.

#ifndef FACESPACE_CORE_SEARCH_INDEX_H_
#define FACESPACE_CORE_SEARCH_INDEX_H_

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "core/base/id_map.h"
#include "core/model/matching.h"
#include "core/search/face_list.h"
#include "core/search/hit.h"
#include "core/search/row_store.h"
#include "core/search/span_basis.h"

namespace facespace {

// Identifies a snapshot in the history of one IndexWriter.
struct IndexPosition {
  uint64_t writer_id = 0;
  RowId next_row = 0;
  size_t face_count = 0;

  bool operator==(const IndexPosition&) const = default;
};

// An immutable, thread-safe snapshot. Every vector is finite and of the matching's length. A search
// returns exactly what a linear scan with Distance would, including ties.
class Index {
 public:
  const Matching& matching() const { return rows_.matching(); }
  size_t face_count() const { return face_count_; }
  size_t subject_count() const { return subjects_.size(); }
  IndexPosition position() const { return {writer_id_, rows_.next_id(), face_count_}; }

  // Returns hits by ascending distance, then face id.
  std::vector<Hit> Search(std::span<const float> query, const SearchOptions& options) const;

  // Equivalent to Search for each query, and several times faster.
  std::vector<std::vector<Hit>> SearchBatch(std::span<const Query> queries, int threads = 1) const;

  // Whether SearchSince can bring a search of the snapshot at `earlier` up to date.
  bool Follows(const IndexPosition& earlier) const;

  // Searches a subset of the faces that includes all those added since `earlier`.
  std::vector<Hit> SearchSince(const IndexPosition& earlier, std::span<const float> query,
                               const SearchOptions& options) const;

  // Returns the hit that a search would give for `subject`, if it has a face.
  std::optional<Hit> Measure(SubjectId subject, std::span<const float> query) const;

  // As Measure, ignoring the face `excluded`.
  std::optional<Hit> MeasureExcluding(SubjectId subject, FaceId excluded,
                                      std::span<const float> query) const;

  // Faces are sorted by id. The results are valid while this snapshot is.
  std::span<const FaceRow> GetFaces(SubjectId subject) const;
  RowStore::Row GetRow(const FaceRow& face) const { return rows_.GetRow(face.row); }
  std::span<const float> Weights(const FaceRow& face) const { return GetRow(face).weights; }

  // Calls `visit(subject)` for the subjects from `first` up, in order, while it returns true.
  template <typename Visit>
  void ForEachSubject(SubjectId first, const Visit& visit) const {
    subjects_.ForEach(first, [&](SubjectId subject, const FaceList&) { return visit(subject); });
  }

 private:
  friend class IndexWriter;

  explicit Index(const Matching& matching);

  std::vector<Hit> SearchSpans(std::span<const float> query, const SearchOptions& options) const;
  SpanBasis ComputeSpan(SubjectId subject, FaceId excluded) const;

  uint64_t writer_id_;
  RowStore rows_;
  IdMap<FaceList> subjects_;
  IdMap<std::shared_ptr<const SpanBasis>> spans_;  // By subject, under Reduction::kSubspace.
  size_t face_count_ = 0;
};

// The single writer of an index. Not thread-safe. It never modifies a published snapshot.
class IndexWriter {
 public:
  explicit IndexWriter(const Matching& matching) : next_(matching) {}
  IndexWriter(const IndexWriter&) = delete;
  IndexWriter& operator=(const IndexWriter&) = delete;

  // Adding a subject's face again replaces it, and removing an absent one does nothing.
  void Add(SubjectId subject, FaceId face, std::span<const float> weights);
  void Remove(SubjectId subject, FaceId face);

  // The cost is proportional to the changes since the last call.
  Index Publish();

 private:
  void RefreshSpans();

  Index next_;
  std::vector<SubjectId> changed_;  // Subjects whose spans are out of date.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_INDEX_H_
