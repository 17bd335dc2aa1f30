#include "core/search/row_store.h"

#include <algorithm>
#include <ranges>

namespace facespace {
namespace {

constexpr size_t kFirstRows = 4;

// For fewer rows, quantising the query costs more than the codes save.
constexpr size_t kMinRowsToQuantize = 64;
constexpr size_t kCodebookSampleRows = 512;

size_t CountLiveRows(std::span<const RowStore::Part> parts) {
  size_t rows = 0;
  for (const RowStore::Part& part : parts) rows += part.rows - part.removed;
  return rows;
}

}  // namespace

// About 8 MB of weights, which bounds the pause of a rewrite.
size_t RowStore::GetMaxRows() const {
  const size_t rows = (size_t{1} << 21) / matching_.dimensions;
  return std::clamp<size_t>(rows, 512, 16384) / kBlockRows * kBlockRows;
}

std::pair<size_t, size_t> RowStore::Locate(RowId id) const {
  const auto part = std::ranges::upper_bound(parts_, id, {}, &Part::first) - 1;
  // Until a rewrite leaves gaps in the ids, this is the row.
  const size_t last = std::min<size_t>(id - part->first, part->rows - 1);
  const auto before = [&](size_t row) { return part->segment->label(row).id < id; };
  const size_t row = part->segment->label(last).id == id
                         ? last
                         : *std::ranges::partition_point(std::views::iota(size_t{0}, last), before);
  return {part - parts_.begin(), row};
}

RowStore::Row RowStore::GetRow(RowId id) const {
  const auto [part, row] = Locate(id);
  const Segment& segment = *parts_[part].segment;
  return {segment.weights(row), segment.cached_value(row)};
}

RowId RowStore::Add(SubjectId subject, FaceId face, std::span<const float> weights) {
  if (parts_.empty()) {
    parts_.push_back({.segment = MakeSegment(kFirstRows, {}), .first = next_id_});
  } else if (const Part& last = parts_.back(); last.rows == last.segment->capacity()) {
    if (last.rows < GetMaxRows()) {
      Rewrite(parts_.size() - 1, parts_.size());
    } else {
      parts_.push_back({.segment = MakeSegment(GetMaxRows(), parts_), .first = next_id_});
    }
  }
  Part& part = parts_.back();
  if (part.rows == 0) part.first = next_id_;
  part.segment->Append(part.rows++, {next_id_, subject, face}, weights);
  return next_id_++;
}

void RowStore::Remove(RowId id) {
  const auto [part, row] = Locate(id);
  parts_[part].segment->Remove(row, version_);
  ++parts_[part].removed;
}

void RowStore::Compact() {
  const auto fit = [&](size_t first, size_t end) {
    return CountLiveRows(parts().subspan(first, end - first)) <= GetMaxRows();
  };
  std::erase_if(parts_, [](const Part& part) { return part.removed == part.rows; });
  for (size_t first = 0; first < parts_.size(); ++first) {
    if (parts_[first].removed * 4 <= parts_[first].rows) continue;
    size_t end = first + 1;
    while (first > 0 && fit(first - 1, end)) --first;
    while (end < parts_.size() && fit(first, end + 1)) ++end;
    Rewrite(first, end);
  }
}

std::shared_ptr<Segment> RowStore::MakeSegment(size_t capacity,
                                               std::span<const Part> codebook_source) const {
  std::vector<const float*> sample;
  const size_t stride = CountLiveRows(codebook_source) / kCodebookSampleRows + 1;
  size_t row = 0;
  for (const Part& part : codebook_source) {
    for (; row < part.rows; row += stride) {
      if (part.segment->IsLive(row, version_)) sample.push_back(part.segment->weights(row).data());
    }
    row -= part.rows;
  }
  std::optional<Codebook> codebook;
  if (matching_.reduction == Reduction::kNearestFace && sample.size() >= kMinRowsToQuantize) {
    codebook.emplace(matching_.metric, matching_.dimensions, sample);
  }
  return std::make_shared<Segment>(matching_.dimensions, capacity, std::move(codebook));
}

void RowStore::Rewrite(size_t first, size_t end) {
  const std::span<const Part> old = parts().subspan(first, end - first);
  const size_t live = CountLiveRows(old);
  const size_t capacity =
      end == parts_.size() ? std::clamp(2 * live, kFirstRows, GetMaxRows()) : live;
  Part merged{.segment = MakeSegment(capacity, old)};
  for (const Part& part : old) {
    for (size_t row = 0; row < part.rows; ++row) {
      if (!part.segment->IsLive(row, version_)) continue;
      if (merged.rows == 0) merged.first = part.segment->label(row).id;
      merged.segment->Append(merged.rows++, part.segment->label(row), part.segment->weights(row));
    }
  }
  parts_[first] = std::move(merged);
  parts_.erase(parts_.begin() + first + 1, parts_.begin() + end);
}

}  // namespace facespace
