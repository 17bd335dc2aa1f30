// A copy-on-write set of ids, ordered by a time.

#ifndef FACESPACE_SERVER_STATE_TIME_INDEX_H_
#define FACESPACE_SERVER_STATE_TIME_INDEX_H_

#include <cstddef>
#include <cstdint>
#include <vector>

#include "core/base/id_map.h"

namespace facespace {

// 9999-12-31T23:59:59Z.
inline constexpr int64_t kMaxUnixTime = 253'402'300'799;

// Copies are O(1). Times are from 0 to kMaxUnixTime, and 0 stands for no entry.
class TimeIndex {
 public:
  void Move(int64_t id, int64_t old_time, int64_t new_time) {
    if (old_time == new_time) return;
    if (old_time != 0) {
      IdMap<char>& ids = ids_by_time_[old_time];
      ids.Erase(id);
      if (ids.size() == 0) ids_by_time_.Erase(old_time);
    }
    if (new_time != 0) ids_by_time_[new_time][id] = 1;
  }

  // Appends the ids whose time is at most `max_time`, earliest first, until `ids` has `max_size`.
  void AppendUpTo(int64_t max_time, size_t max_size, std::vector<int64_t>& ids) const {
    ids_by_time_.ForEach(0, [&](int64_t time, const IdMap<char>& ids_at_time) {
      if (time > max_time || ids.size() >= max_size) return false;
      ids_at_time.ForEach(0, [&](int64_t id, char) {
        ids.push_back(id);
        return ids.size() < max_size;
      });
      return true;
    });
  }

 private:
  IdMap<IdMap<char>> ids_by_time_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_TIME_INDEX_H_
