#include "core/search/index.h"

#include <algorithm>
#include <atomic>

#include "core/base/parallel.h"
#include "core/search/distance.h"
#include "core/search/nearest_subjects.h"
#include "core/search/scan.h"

namespace facespace {
namespace {

// The state of more queries per pass would not fit in the cache, and would save little reading.
constexpr size_t kPassQueries = 128;

std::vector<Hit> MergeHits(std::span<const Hit> first, std::span<const Hit> second,
                           const SearchOptions& options) {
  NearestSubjects nearest(options);
  for (const Hit& hit : first) nearest.Offer(hit);
  for (const Hit& hit : second) nearest.Offer(hit);
  return nearest.TakeSorted();
}

std::atomic<uint64_t> last_writer_id = 0;

}  // namespace

Index::Index(const Matching& matching) : writer_id_(++last_writer_id), rows_(matching) {}

std::vector<Hit> Index::Search(std::span<const float> query, const SearchOptions& options) const {
  if (matching().reduction == Reduction::kSubspace) return SearchSpans(query, options);
  const Query one{query, options};
  return std::move(ScanParts(rows_, rows_.parts(), {&one, 1}).front());
}

std::vector<std::vector<Hit>> Index::SearchBatch(std::span<const Query> queries,
                                                 int threads) const {
  std::vector<std::vector<Hit>> results(queries.size());
  if (results.empty() || face_count_ == 0) return results;
  if (matching().reduction == Reduction::kSubspace) {
    const auto search = [&](size_t i) {
      results[i] = SearchSpans(queries[i].weights, queries[i].options);
    };
    ParallelFor(results.size(), search, threads);
    return results;
  }

  // Threads take whole passes where there are enough, and otherwise share each pass's segments.
  const std::span<const RowStore::Part> parts = rows_.parts();
  const size_t passes = (results.size() - 1) / kPassQueries + 1;
  const size_t shares = std::clamp<size_t>(threads / passes, 1, parts.size());
  std::vector<std::vector<std::vector<Hit>>> found(passes * shares);
  const auto scan = [&](size_t task) {
    const std::span<const Query> rest = queries.subspan(task / shares * kPassQueries);
    const size_t first = task % shares * parts.size() / shares;
    const size_t end = (task % shares + 1) * parts.size() / shares;
    found[task] = ScanParts(rows_, parts.subspan(first, end - first),
                            rest.first(std::min(rest.size(), kPassQueries)));
  };
  ParallelFor(found.size(), scan, threads);
  for (size_t i = 0; i < results.size(); ++i) {
    for (size_t share = 0; share < shares; ++share) {
      std::vector<Hit>& hits = found[i / kPassQueries * shares + share][i % kPassQueries];
      results[i] = share == 0 ? std::move(hits) : MergeHits(results[i], hits, queries[i].options);
    }
  }
  return results;
}

// Any change of a subject's faces changes its span, so a subspace search cannot be incremental.
bool Index::Follows(const IndexPosition& earlier) const {
  return matching().reduction == Reduction::kSubspace ? earlier == position()
                                                      : earlier.writer_id == writer_id_;
}

std::vector<Hit> Index::SearchSince(const IndexPosition& earlier, std::span<const float> query,
                                    const SearchOptions& options) const {
  if (earlier.next_row == rows_.next_id()) return {};
  const std::span<const RowStore::Part> parts = rows_.parts();
  auto first = std::ranges::upper_bound(parts, earlier.next_row, {}, &RowStore::Part::first);
  if (first != parts.begin()) --first;
  const Query one{query, options};
  return std::move(ScanParts(rows_, {first, parts.end()}, {&one, 1}).front());
}

std::vector<Hit> Index::SearchSpans(std::span<const float> query,
                                    const SearchOptions& options) const {
  NearestSubjects nearest(options);
  spans_.ForEach(0, [&](SubjectId subject, const std::shared_ptr<const SpanBasis>& span) {
    if ((!options.filter || options.filter(subject)) &&
        span->DistanceTo(matching().metric, query) <= nearest.limit()) {
      nearest.Offer(*Measure(subject, query));
    }
    return true;
  });
  return nearest.TakeSorted();
}

std::optional<Hit> Index::Measure(SubjectId subject, std::span<const float> query) const {
  return MeasureExcluding(subject, 0, query);
}

std::optional<Hit> Index::MeasureExcluding(SubjectId subject, FaceId excluded,
                                           std::span<const float> query) const {
  std::optional<Hit> best;
  for (const FaceRow& face : GetFaces(subject)) {
    if (face.face == excluded) continue;
    const Hit hit{subject, face.face, Distance(matching().metric, query, Weights(face))};
    if (!best || hit < *best) best = hit;
  }
  if (const auto* span = spans_.Find(subject); span != nullptr && best) {
    best->distance = excluded == 0
                         ? (*span)->DistanceTo(matching().metric, query)
                         : ComputeSpan(subject, excluded).DistanceTo(matching().metric, query);
  }
  return best;
}

SpanBasis Index::ComputeSpan(SubjectId subject, FaceId excluded) const {
  std::vector<std::span<const float>> faces;
  for (const FaceRow& face : GetFaces(subject)) {
    if (face.face != excluded) faces.push_back(Weights(face));
  }
  return SpanBasis(faces);
}

std::span<const FaceRow> Index::GetFaces(SubjectId subject) const {
  const FaceList* list = subjects_.Find(subject);
  return list != nullptr ? list->faces() : std::span<const FaceRow>();
}

void IndexWriter::Add(SubjectId subject, FaceId face, std::span<const float> weights) {
  Remove(subject, face);
  const RowId row = next_.rows_.Add(subject, face, weights);
  next_.subjects_[subject].Insert({face, row}, next_.rows_.version());
  ++next_.face_count_;
  if (next_.matching().reduction == Reduction::kSubspace) changed_.push_back(subject);
}

void IndexWriter::Remove(SubjectId subject, FaceId face) {
  const FaceList* list = next_.subjects_.Find(subject);
  const FaceRow* entry = list != nullptr ? list->Find(face) : nullptr;
  if (entry == nullptr) return;
  next_.rows_.Remove(entry->row);
  if (list->faces().size() == 1) {
    next_.subjects_.Erase(subject);
  } else {
    next_.subjects_[subject].Erase(face, next_.rows_.version());
  }
  --next_.face_count_;
  if (next_.matching().reduction == Reduction::kSubspace) changed_.push_back(subject);
}

Index IndexWriter::Publish() {
  next_.rows_.Compact();
  RefreshSpans();
  Index snapshot = next_;
  next_.rows_.NextVersion();
  return snapshot;
}

void IndexWriter::RefreshSpans() {
  std::ranges::sort(changed_);
  changed_.erase(std::unique(changed_.begin(), changed_.end()), changed_.end());
  for (const SubjectId subject : changed_) {
    if (next_.GetFaces(subject).empty()) {
      next_.spans_.Erase(subject);
    } else {
      next_.spans_[subject] = std::make_shared<const SpanBasis>(next_.ComputeSpan(subject, 0));
    }
  }
  changed_ = {};
}

}  // namespace facespace
