#include "core/search/face_list.h"

#include <algorithm>

namespace facespace {

const FaceRow* FaceList::Find(FaceId face) const {
  const std::span<const FaceRow> all = faces();
  const auto found = std::ranges::lower_bound(all, face, {}, &FaceRow::face);
  return found != all.end() && found->face == face ? &*found : nullptr;
}

void FaceList::Insert(const FaceRow& entry, uint64_t version) {
  if (!shared_ && inline_face_.face == 0) {
    inline_face_ = entry;
    return;
  }
  std::vector<FaceRow>& all = GetMutableFaces(version);
  all.insert(std::ranges::lower_bound(all, entry.face, {}, &FaceRow::face), entry);
}

void FaceList::Erase(FaceId face, uint64_t version) {
  std::vector<FaceRow>& all = GetMutableFaces(version);
  all.erase(std::ranges::lower_bound(all, face, {}, &FaceRow::face));
}

std::vector<FaceRow>& FaceList::GetMutableFaces(uint64_t version) {
  if (!shared_ || shared_->version != version) {
    shared_ = std::make_shared<SharedFaces>(SharedFaces{version, {faces().begin(), faces().end()}});
  }
  return shared_->faces;
}

}  // namespace facespace
