// A copy-on-write map of values that have both an id and a unique name.

#ifndef FACESPACE_SERVER_STATE_NAMED_MAP_H_
#define FACESPACE_SERVER_STATE_NAMED_MAP_H_

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/hash/hash.h"
#include "core/base/id_map.h"
#include "core/base/unicode.h"
#include "proto/text.h"

namespace facespace {

inline constexpr int kIdBits = 40;
inline constexpr int64_t kIdLimit = int64_t{1} << kIdBits;

// An IdMap of values with a `name` member, indexed by that name too. Copies are O(1). Ids must be
// below kIdLimit. With `IndexesFoldedNames`, names must be UTF-8, and can be looked up in any case.
template <typename Value, bool IndexesFoldedNames = false>
class NamedMap {
 public:
  size_t size() const { return values_.size(); }
  const Value* Find(int64_t id) const { return values_.Find(id); }

  // 0 if no value has the name.
  int64_t FindId(std::string_view name) const {
    const Hash hash(name);
    if (const Bucket* bucket = buckets_.Find(hash.bucket)) {
      for (const int64_t entry : *bucket) {
        const int64_t id = entry ^ hash.tag;
        if (id >> kIdBits == 0 && values_.Find(id)->name == name) return id;
      }
    }
    return 0;
  }

  // As FindId, or else the lowest id whose name differs from `name` only in case.
  int64_t FindIdIgnoringCase(std::string_view name) const
    requires IndexesFoldedNames
  {
    int64_t found = FindId(name);
    const Hash hash(name);
    const Bucket* const bucket = buckets_.Find(hash.bucket);
    if (found != 0 || bucket == nullptr) return found;
    const std::string folded = FoldCase(name);
    for (const int64_t entry : *bucket) {
      const int64_t id = entry ^ hash.tag;
      const bool is_equal = id >> kIdBits == 0 && FoldCase(values_.Find(id)->name) == folded;
      if (is_equal && (found == 0 || id < found)) found = id;
    }
    return found;
  }

  // Inserts or renames the value, and returns it so that the caller can set its other members.
  Value& Put(int64_t id, std::string_view name) {
    RemoveFromNameIndex(id);
    const Hash hash(name);
    buckets_[hash.bucket].push_back(id | hash.tag);
    Value& value = values_[id];
    value.name = name;
    return value;
  }

  // Requires `id` to be present. The caller must not change the name.
  Value& Edit(int64_t id) { return values_[id]; }

  void Erase(int64_t id) {
    RemoveFromNameIndex(id);
    values_.Erase(id);
  }

  template <typename Visit>
  void ForEach(int64_t first, const Visit& visit) const {
    values_.ForEach(first, visit);
  }

 private:
  // Each entry is an id tagged with further bits of the name's hash, so a lookup rarely loads
  // another value.
  using Bucket = absl::InlinedVector<int64_t, 2>;
  static constexpr uint64_t kBucketCount = 1 << 20;

  struct Hash {
    explicit Hash(std::string_view name) {
      const uint64_t bits =
          IndexesFoldedNames ? absl::HashOf(FoldCase(name)) : absl::HashOf(ToAbsl(name));
      bucket = static_cast<int64_t>(bits % kBucketCount);
      tag = static_cast<int64_t>(bits >> (kIdBits + 1) << kIdBits);
    }
    int64_t bucket;
    int64_t tag;
  };

  void RemoveFromNameIndex(int64_t id) {
    const Value* const value = values_.Find(id);
    if (value == nullptr) return;
    const Hash hash(value->name);
    Bucket& bucket = buckets_[hash.bucket];
    bucket.erase(std::find(bucket.begin(), bucket.end(), id | hash.tag));
    if (bucket.empty()) buckets_.Erase(hash.bucket);
  }

  IdMap<Value> values_;
  IdMap<Bucket> buckets_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_NAMED_MAP_H_
