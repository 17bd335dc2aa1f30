#include "core/gallery/pending_gallery.h"

#include <algorithm>
#include <utility>

#include "core/gallery/match_decider.h"
#include "core/search/nearest_subjects.h"

namespace facespace {
namespace {

constexpr int kSearchedCount = MatchDecider::kNeighborCount + 1;

}  // namespace

NeighborSearch SearchNeighbors(const Gallery& gallery, std::span<const float> weights,
                               const SubjectFilter& filter) {
  return {gallery.index().position(),
          gallery.index().Search(weights, {.top_k = kSearchedCount, .filter = filter})};
}

PendingGallery::PendingGallery(const Gallery& base)
    : view_(base), overlay_(base.index().matching()) {
  view_.is_in_overlay_ = [this](SubjectId subject) { return changed_.contains(subject); };
}

void PendingGallery::CopyToOverlay(SubjectId subject) {
  is_view_stale_ = true;
  if (!changed_.insert(subject).second) return;
  const Index& base = view_.index();
  const std::span<const FaceRow> faces = base.GetFaces(subject);
  if (!faces.empty()) ++hidden_count_;
  for (const FaceRow& face : faces) overlay_.Add(subject, face.face, base.Weights(face));
}

void PendingGallery::Add(SubjectId subject, FaceId face, std::span<const float> weights) {
  CopyToOverlay(subject);
  overlay_.Add(subject, face, weights);
}

void PendingGallery::Remove(SubjectId subject, FaceId face) {
  CopyToOverlay(subject);
  overlay_.Remove(subject, face);
}

std::vector<Hit> PendingGallery::UpdateSearch(const NeighborSearch& earlier,
                                              std::span<const float> weights,
                                              const SubjectFilter& filter) {
  const Index& base = view_.index();
  if (std::exchange(is_view_stale_, false)) {
    view_.overlay_ = std::make_shared<const Index>(overlay_.Publish());
    view_.subject_count_ = base.subject_count() - hidden_count_ + view_.overlay_->subject_count();
  }
  const auto is_current = [&](const Hit& hit) {
    if (base.matching().reduction == Reduction::kSubspace && changed_.contains(hit.subject))
      return false;
    const Index& index = view_.GetIndexOf(hit.subject);
    return std::ranges::binary_search(index.GetFaces(hit.subject), hit.face, {}, &FaceRow::face) &&
           (!filter || filter(hit.subject));
  };
  const auto is_searched_in_base = [&](SubjectId subject) {
    return !changed_.contains(subject) && (!filter || filter(subject));
  };
  const SearchOptions base_options{.top_k = kSearchedCount, .filter = is_searched_in_base};
  const SearchOptions options{.top_k = kSearchedCount, .filter = filter};

  // While all earlier hits exist, only a face that was added since can displace one.
  std::vector<Hit> hits;
  if (base.Follows(earlier.position) && std::ranges::all_of(earlier.hits, is_current)) {
    hits = base.SearchSince(earlier.position, weights, base_options);
    hits.append_range(earlier.hits);
  } else {
    hits = base.Search(weights, base_options);
  }
  if (view_.overlay_) hits.append_range(view_.overlay_->Search(weights, options));
  NearestSubjects nearest(options);
  for (const Hit& hit : hits) nearest.Offer(hit);
  return nearest.TakeSorted();
}

}  // namespace facespace
