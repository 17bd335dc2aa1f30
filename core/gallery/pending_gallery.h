// Searches that see the uncommitted changes of a transaction.

#ifndef FACESPACE_CORE_GALLERY_PENDING_GALLERY_H_
#define FACESPACE_CORE_GALLERY_PENDING_GALLERY_H_

#include <memory>
#include <set>
#include <span>
#include <vector>

#include "core/gallery/gallery.h"
#include "core/search/index.h"

namespace facespace {

// The subjects nearest to a face in one snapshot: enough for a decision that excludes one of them.
// The default value stands for no search.
struct NeighborSearch {
  IndexPosition position;
  std::vector<Hit> hits;
};

NeighborSearch SearchNeighbors(const Gallery& gallery, std::span<const float> weights,
                               const SubjectFilter& filter = {});

// A published gallery with further changes. The expensive scan runs earlier on another thread, as
// SearchNeighbors, and this class corrects its result for what has changed since. Not thread-safe.
class PendingGallery {
 public:
  explicit PendingGallery(const Gallery& base);

  void Add(SubjectId subject, FaceId face, std::span<const float> weights);
  void Remove(SubjectId subject, FaceId face);

  // Returns the hits that SearchNeighbors would give after the changes. `earlier` had the same
  // `weights`, and its filter accepted every then existing subject that `filter` accepts. If it is
  // from another gallery or model, the search is repeated.
  std::vector<Hit> UpdateSearch(const NeighborSearch& earlier, std::span<const float> weights,
                                const SubjectFilter& filter = {});

  // Supports Decide and CheckEnrollment on the result of the last UpdateSearch, but no search.
  const Gallery& view() const { return view_; }

 private:
  void CopyToOverlay(SubjectId subject);

  Gallery view_;
  IndexWriter overlay_;  // Holds all faces of the subjects in `changed_`.
  std::set<SubjectId> changed_;
  size_t hidden_count_ = 0;  // How many of `changed_` are in the base.
  bool is_view_stale_ = false;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_GALLERY_PENDING_GALLERY_H_
