// An append-only run of rows, with their codes.

#ifndef FACESPACE_CORE_SEARCH_SEGMENT_H_
#define FACESPACE_CORE_SEARCH_SEGMENT_H_

#include <atomic>
#include <cstdint>
#include <limits>
#include <memory>
#include <optional>
#include <span>

#include "core/model/matching.h"
#include "core/search/codebook.h"
#include "core/search/hit.h"

namespace facespace {

// Rows are numbered as they are added, and keep that number when compaction moves them.
using RowId = uint64_t;

struct RowLabel {
  RowId id = 0;
  SubjectId subject = 0;
  FaceId face = 0;
};

// One thread may append and remove while others read the rows that were there before. Rows are
// quantised when their block is full, so no memory that a reader may load is rewritten.
class Segment {
 public:
  // Without a codebook there are no codes, and every row is compared exactly.
  Segment(size_t dimensions, size_t capacity, std::optional<Codebook> codebook);

  size_t capacity() const { return capacity_; }
  const std::optional<Codebook>& codebook() const { return codebook_; }
  const CodeTable& table() const { return table_; }

  const RowLabel& label(size_t row) const { return entries_[row].label; }
  std::span<const float> weights(size_t row) const {
    return {weights_ + row * dimensions_, dimensions_};
  }
  bool IsLive(size_t row, uint64_t version) const {
    return version < entries_[row].removed_in.load(std::memory_order_relaxed);
  }

  // NaN until a reader stores a value that depends only on the row's weights.
  std::atomic<float>& cached_value(size_t row) const { return entries_[row].cached_value; }

  // `row` is the number of rows so far.
  void Append(size_t row, const RowLabel& label, std::span<const float> weights);

  // Versions from `version` on do not have the row.
  void Remove(size_t row, uint64_t version) {
    entries_[row].removed_in.store(version, std::memory_order_relaxed);
  }

 private:
  struct Entry {
    RowLabel label;
    std::atomic<uint64_t> removed_in = std::numeric_limits<uint64_t>::max();
    std::atomic<float> cached_value = std::numeric_limits<float>::quiet_NaN();
  };

  size_t dimensions_;
  size_t capacity_;
  std::optional<Codebook> codebook_;
  std::shared_ptr<std::byte> memory_;  // Holds all that follows.
  CodeTable table_;
  float* weights_ = nullptr;
  Entry* entries_ = nullptr;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_SEGMENT_H_
