// Top-k selection that keeps the nearest hit of each subject.

#ifndef FACESPACE_CORE_SEARCH_NEAREST_SUBJECTS_H_
#define FACESPACE_CORE_SEARCH_NEAREST_SUBJECTS_H_

#include <vector>

#include "core/search/hit.h"

namespace facespace {

// The result does not depend on the order of Offer calls.
class NearestSubjects {
 public:
  explicit NearestSubjects(const SearchOptions& options)
      : top_k_(options.top_k), limit_(options.top_k > 0 ? options.max_distance : -1) {}

  // Upper bound on the distance of any hit that can enter the result.
  float limit() const { return limit_; }

  // As limit(), for hits of `subject`. For a large top_k it returns limit().
  float GetSubjectLimit(SubjectId subject) const;

  void Offer(const Hit& hit);

  // Returns the hits, nearest first. No other method may be called afterwards.
  std::vector<Hit> TakeSorted();

 private:
  void Insert(const Hit& hit);
  void Sort();

  size_t top_k_;
  float limit_;
  // Kept sorted for a small top_k. Otherwise hits are appended and sorted periodically.
  std::vector<Hit> hits_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_NEAREST_SUBJECTS_H_
