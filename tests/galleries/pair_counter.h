// The pair precision and recall of a clustering.

#ifndef FACESPACE_TESTS_GALLERIES_PAIR_COUNTER_H_
#define FACESPACE_TESTS_GALLERIES_PAIR_COUNTER_H_

#include <cstddef>
#include <map>
#include <string>
#include <utility>

namespace facespace {

class PairCounter {
 public:
  // A face without a `group` counts against recall.
  void Add(const std::string& person, const std::string& group) {
    genuine_ += by_person_[person]++;
    if (group.empty()) return;
    grouped_ += by_group_[group]++;
    correct_ += by_both_[{person, group}]++;
  }

  size_t person_count() const { return by_person_.size(); }
  size_t group_count() const { return by_group_.size(); }
  double precision() const { return correct_ / grouped_; }
  double recall() const { return correct_ / genuine_; }

 private:
  std::map<std::string, int> by_person_;
  std::map<std::string, int> by_group_;
  std::map<std::pair<std::string, std::string>, int> by_both_;
  double genuine_ = 0;
  double grouped_ = 0;
  double correct_ = 0;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_GALLERIES_PAIR_COUNTER_H_
