#include "core/search/rescorer.h"

#include <algorithm>
#include <array>

#include "core/search/distance.h"

namespace facespace {
namespace {

constexpr size_t kInitialDeferredRows = 64;
constexpr size_t kMaxDeferredRows = 32768;
constexpr size_t kLineFloats = 16;
constexpr size_t kPrefetchLines = 128;

}  // namespace

Rescorer::Rescorer(const RowStore& store, std::span<const float> query,
                   const SearchOptions& options)
    : store_(store),
      query_(query),
      lower_bound_query_(store.matching().metric, query),
      filter_(options.filter),
      nearest_(options) {
  deferred_.reserve(kInitialDeferredRows);
}

void Rescorer::BeginSegment(const Segment& segment) {
  segment_ = &segment;
  if (!segment.codebook()) return;
  segment.codebook()->EncodeQuery(query_, coded_);
  bound_limit_ = segment.codebook()->GetBoundLimit(nearest_.limit());
}

// Scores the best estimates first. In row order, many near rows would lower the limit in many small
// steps.
void Rescorer::ScoreBestEstimates(size_t first_row, const ChunkBounds& bounds) {
  constexpr size_t kGroupRows = 16;
  constexpr auto kRows = int32_t{ChunkBounds::kRows};
  std::array<int32_t, kRows / kGroupRows> group_minima;  // Per group: estimate * kRows + index.
  size_t count = 0;
  for (size_t first = 0; first < bounds.count; first += kGroupRows) {
    int32_t minimum = INT32_MAX;
    for (size_t i = first; i < std::min(first + kGroupRows, bounds.count); ++i) {
      minimum = std::min(minimum, bounds.estimates[bounds.within[i]] * kRows + bounds.within[i]);
    }
    group_minima[count++] = minimum;
  }
  std::sort(group_minima.begin(), group_minima.begin() + count);
  for (const int32_t entry : std::span(group_minima).first(count)) {
    const size_t index = entry & (kRows - 1);
    if (bounds.Estimate(index) > bound_limit_) return;
    const size_t row = first_row + index;
    if (IsEligible(*segment_, row)) Score(*segment_, row);
  }
}

void Rescorer::AddSurvivors(const Chunk& chunk, const ChunkBounds& bounds) {
  const size_t first_row = chunk.first_block * kBlockRows;
  depth_ = chunk.depth;
  ScoreBestEstimates(first_row, bounds);
  // Branchless compaction, because the outcome is unpredictable.
  std::array<uint16_t, ChunkBounds::kRows> survivors;
  size_t count = 0;
  for (const uint16_t index : std::span(bounds.within, bounds.count)) {
    survivors[count] = index;
    count += bounds.Lower(index) > bound_limit_ ? 0 : 1;
  }
  for (const size_t index : std::span(survivors).first(count)) {
    const auto row = static_cast<uint32_t>(first_row + index);
    if (filter_ && !IsEligible(*segment_, row)) continue;
    DeferredRow& entry =
        deferred_.emplace_back();  // Copying a temporary would stall store forwarding.
    entry.lower = bounds.Lower(index);
    entry.row = row;
    entry.segment = segment_;
  }
  if (deferred_.size() < prune_threshold_) return;
  PruneDeferred();
  if (deferred_.size() > kMaxDeferredRows) ScoreDeferred();
  prune_threshold_ = std::max(prune_threshold_, 3 * deferred_.size());
}

void Rescorer::ScoreRows(size_t first, size_t end) {
  for (size_t row = first; row < end; ++row) {
    if (IsEligible(*segment_, row)) Score(*segment_, row);
  }
}

std::vector<Hit> Rescorer::Finish() {
  PruneDeferred();
  ScoreDeferred();
  return nearest_.TakeSorted();
}

bool Rescorer::IsEligible(const Segment& segment, size_t row) const {
  return segment.IsLive(row, store_.version()) && (!filter_ || filter_(segment.label(row).subject));
}

void Rescorer::Score(const Segment& segment, size_t row) {
  const float minimum = lower_bound_query_.ComputeLowerBound(segment.weights(row));
  if (minimum > nearest_.limit() || !segment.IsLive(row, store_.version())) return;
  const RowLabel& label = segment.label(row);
  if (minimum > nearest_.GetSubjectLimit(label.subject)) return;
  const float limit = nearest_.limit();
  nearest_.Offer({label.subject, label.face,
                  Distance(store_.matching().metric, query_, segment.weights(row))});
  if (nearest_.limit() < limit && segment_->codebook()) {
    bound_limit_ = segment_->codebook()->GetBoundLimit(nearest_.limit());
  }
}

void Rescorer::PruneDeferred() {
  const Segment* segment = nullptr;
  float limit = 0;
  size_t kept_count = 0;
  for (const DeferredRow entry : deferred_) {
    if (entry.segment != segment) {
      segment = entry.segment;
      limit = segment->codebook()->GetBoundLimit(nearest_.limit());
    }
    deferred_[kept_count] = entry;
    kept_count += entry.lower <= limit ? 1 : 0;
  }
  deferred_.resize(kept_count);
}

template <typename Visit>
void Rescorer::ForEachDeferred(size_t dimensions, const Visit& visit) {
  const size_t lines = std::min((dimensions - 1) / kLineFloats + 1, kPrefetchLines / 8);
  const size_t lookahead = kPrefetchLines / lines;
  for (size_t i = 0; i < deferred_.size(); ++i) {
    const DeferredRow& ahead = deferred_[std::min(i + lookahead, deferred_.size() - 1)];
    const float* weights = ahead.segment->weights(ahead.row).data();
    for (size_t line = 0; line < lines; ++line) __builtin_prefetch(weights + line * kLineFloats);
    visit(deferred_[i]);
  }
}

void Rescorer::ScoreDeferred() {
  // If the leading dimensions' codes pruned most rows, their float weights prune nearly all others.
  // The cosine metric needs the norm of the whole row.
  if (const size_t head_dimensions = depth_ * kPlaneDimensions;
      head_dimensions < query_.size() && store_.matching().metric != Metric::kCosine) {
    size_t kept_count = 0;
    ForEachDeferred(head_dimensions, [&](const DeferredRow entry) {
      const float minimum = lower_bound_query_.ComputeLowerBound(
          entry.segment->weights(entry.row).first(head_dimensions));
      deferred_[kept_count] = entry;
      kept_count += minimum <= nearest_.limit() ? 1 : 0;
    });
    deferred_.resize(kept_count);
  }
  ForEachDeferred(query_.size(),
                  [&](const DeferredRow& entry) { Score(*entry.segment, entry.row); });
  deferred_.clear();
}

}  // namespace facespace
