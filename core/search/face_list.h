// The faces of one subject.

#ifndef FACESPACE_CORE_SEARCH_FACE_LIST_H_
#define FACESPACE_CORE_SEARCH_FACE_LIST_H_

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "core/search/segment.h"

namespace facespace {

struct FaceRow {
  FaceId face = 0;
  RowId row = 0;
};

// Sorted by face id. Copy-on-write: copies share storage until one is modified with a later
// `version`, so the caller must pass a new version after each copy. One face is stored inline.
class FaceList {
 public:
  std::span<const FaceRow> faces() const {
    return shared_ ? std::span<const FaceRow>(shared_->faces)
                   : std::span(&inline_face_, inline_face_.face != 0 ? 1 : 0);
  }

  // Returns null if `face` is absent.
  const FaceRow* Find(FaceId face) const;

  // Insert requires that the face is absent, and Erase that it is present.
  void Insert(const FaceRow& entry, uint64_t version);
  void Erase(FaceId face, uint64_t version);

 private:
  struct SharedFaces {
    uint64_t version = 0;
    std::vector<FaceRow> faces;
  };

  std::vector<FaceRow>& GetMutableFaces(uint64_t version);

  FaceRow inline_face_;
  std::shared_ptr<SharedFaces> shared_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_FACE_LIST_H_
