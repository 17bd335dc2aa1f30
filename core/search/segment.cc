#include "core/search/segment.h"

#include <sys/mman.h>

#include <algorithm>
#include <new>
#include <utility>

namespace facespace {
namespace {

constexpr size_t kHugePageBytes = size_t{2} << 20;
constexpr std::align_val_t kLineAlignment{alignof(CodeLine)};

// A large segment gets a mapping of its own, which goes back to the system when it is freed. Huge
// pages spare a scan, and the rescoring of scattered rows, most of their address translations.
std::shared_ptr<std::byte> AllocateSegment(size_t bytes) {
  if (bytes < kHugePageBytes) {
    return {static_cast<std::byte*>(operator new(bytes, kLineAlignment)),
            [](std::byte* memory) { operator delete(memory, kLineAlignment); }};
  }
  const size_t mapped = bytes + kHugePageBytes;
  void* const mapping =
      mmap(nullptr, mapped, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) throw std::bad_alloc();
  void* start = mapping;
  size_t space = mapped;
  std::align(kHugePageBytes, bytes, start, space);
  madvise(start, bytes, MADV_HUGEPAGE);
  return {static_cast<std::byte*>(start),
          [mapping, mapped](std::byte*) { munmap(mapping, mapped); }};
}

}  // namespace

Segment::Segment(size_t dimensions, size_t capacity, std::optional<Codebook> codebook)
    : dimensions_(dimensions), capacity_(capacity), codebook_(std::move(codebook)) {
  table_.blocks = codebook_ ? capacity / kBlockRows : 0;
  const size_t cells = codebook_ ? table_.blocks * codebook_->planes() : 0;
  const size_t weight_lines = (capacity * dimensions * sizeof(float) - 1) / sizeof(CodeLine) + 1;
  const size_t norms_at = cells * sizeof(PlaneCodes);
  const size_t weights_at = norms_at + cells * kRowNorms * sizeof(CodeLine);
  const size_t entries_at = weights_at + weight_lines * sizeof(CodeLine);
  memory_ = AllocateSegment(entries_at + capacity * sizeof(Entry));
  table_.codes = reinterpret_cast<PlaneCodes*>(memory_.get());
  table_.norms = reinterpret_cast<CodeLine*>(memory_.get() + norms_at);
  weights_ = reinterpret_cast<float*>(memory_.get() + weights_at);
  entries_ = reinterpret_cast<Entry*>(memory_.get() + entries_at);
}

void Segment::Append(size_t row, const RowLabel& label, std::span<const float> weights) {
  new (&entries_[row]) Entry{.label = label};
  std::ranges::copy(weights, weights_ + row * dimensions_);
  if (codebook_ && (row + 1) % kBlockRows == 0) {
    codebook_->EncodeBlock(weights_ + (row + 1 - kBlockRows) * dimensions_, table_,
                           row / kBlockRows);
  }
}

}  // namespace facespace
