// A map from ids to values whose copies are cheap snapshots.

#ifndef FACESPACE_CORE_BASE_ID_MAP_H_
#define FACESPACE_CORE_BASE_ID_MAP_H_

#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <vector>

namespace facespace {

// A radix tree with a fanout of 64 over non-negative ids. A copy shares every node with the
// original, and a change copies only the shared nodes on its path, so both cost O(log id).
// Different copies may be used from different threads. Copying modifies only the original's atomic
// `edit_id_`.
template <typename Value>
class IdMap {
 public:
  IdMap() = default;
  IdMap(const IdMap& other) { *this = other; }
  IdMap& operator=(const IdMap& other) {
    if (this == &other) return *this;
    root_ = other.root_;
    top_shift_ = other.top_shift_;
    size_ = other.size_;
    edit_id_ = NewEditId();
    other.edit_id_ = NewEditId();
    return *this;
  }

  size_t size() const { return size_; }

  // Returns null if `id` is absent. The pointer is valid until this copy is next modified.
  const Value* Find(int64_t id) const {
    const Node* node = id >= 0 && (id >> top_shift_) < kFanout ? root_.get() : nullptr;
    for (int shift = top_shift_; node != nullptr && node->HasSlot(GetSlot(id, shift));
         shift -= kBitsPerLevel) {
      if (shift == 0) return &node->values[node->GetRank(GetSlot(id, 0))];
      node = node->children[node->GetRank(GetSlot(id, shift))].get();
    }
    return nullptr;
  }

  // Inserts a default value if `id` is absent. Valid until the next modification or copy.
  Value& operator[](int64_t id) {
    for (; (id >> top_shift_) >= kFanout; top_shift_ += kBitsPerLevel) {
      if (root_) root_ = std::make_shared<Node>(Node{edit_id_, 1, {root_}, {}});
    }
    Node* node = &MakeWritable(root_);
    for (int shift = top_shift_; shift > 0; shift -= kBitsPerLevel) {
      node = &MakeWritable(node->FindOrInsert(node->children, GetSlot(id, shift)));
    }
    if (!node->HasSlot(GetSlot(id, 0))) ++size_;
    return node->FindOrInsert(node->values, GetSlot(id, 0));
  }

  void Erase(int64_t id) {
    if (Find(id) == nullptr) return;
    --size_;
    Erase(root_, top_shift_, id);
  }

  // Calls `visit(id, value)` for the ids from `first` up, in order, while it returns true.
  template <typename Visit>
  void ForEach(int64_t first, const Visit& visit) const {
    if (root_) VisitSubtree(*root_, top_shift_, 0, first, visit);
  }

 private:
  static constexpr int kBitsPerLevel = 6;
  static constexpr int kFanout = 1 << kBitsPerLevel;

  struct Node {
    bool HasSlot(int slot) const { return ((present >> slot) & 1) != 0; }
    int GetRank(int slot) const { return std::popcount(present & ((uint64_t{1} << slot) - 1)); }

    template <typename Item>
    Item& FindOrInsert(std::vector<Item>& items, int slot) {
      if (!HasSlot(slot)) items.emplace(items.begin() + GetRank(slot));
      present |= uint64_t{1} << slot;
      return items[GetRank(slot)];
    }

    uint64_t edit_id = 0;  // The map with the same `edit_id_` may modify the node in place.
    uint64_t present = 0;  // A bit for each slot in use.
    std::vector<std::shared_ptr<Node>> children;
    std::vector<Value> values;  // In leaves.
  };

  static int GetSlot(int64_t id, int shift) {
    return static_cast<int>((id >> shift) & (kFanout - 1));
  }

  static uint64_t NewEditId() {
    static std::atomic<uint64_t> last = 0;
    return ++last;
  }

  Node& MakeWritable(std::shared_ptr<Node>& node) {
    if (!node || node->edit_id != edit_id_) {
      node = node ? std::make_shared<Node>(*node) : std::make_shared<Node>();
      node->edit_id = edit_id_;
    }
    return *node;
  }

  void Erase(std::shared_ptr<Node>& link, int shift, int64_t id) {
    Node& node = MakeWritable(link);
    const int slot = GetSlot(id, shift);
    const int rank = node.GetRank(slot);
    if (shift == 0) {
      node.values.erase(node.values.begin() + rank);
    } else {
      Erase(node.children[rank], shift - kBitsPerLevel, id);
      if (node.children[rank]) return;
      node.children.erase(node.children.begin() + rank);
    }
    node.present &= ~(uint64_t{1} << slot);
    if (node.present == 0) link.reset();
  }

  template <typename Visit>
  static bool VisitSubtree(const Node& node, int shift, int64_t base, int64_t first,
                           const Visit& visit) {
    int rank = 0;
    for (uint64_t slots = node.present; slots != 0; slots &= slots - 1, ++rank) {
      const int64_t id = base | (int64_t{std::countr_zero(slots)} << shift);
      if ((id >> shift) < (first >> shift)) continue;
      const bool should_continue =
          shift == 0 ? visit(id, node.values[rank])
                     : VisitSubtree(*node.children[rank], shift - kBitsPerLevel, id, first, visit);
      if (!should_continue) return false;
    }
    return true;
  }

  std::shared_ptr<Node> root_;
  int top_shift_ = 0;
  size_t size_ = 0;
  mutable std::atomic<uint64_t> edit_id_ = NewEditId();
};

}  // namespace facespace

#endif  // FACESPACE_CORE_BASE_ID_MAP_H_
