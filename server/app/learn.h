// Recognition and creation of learned subjects, which stand for unknown faces.

#ifndef FACESPACE_SERVER_APP_LEARN_H_
#define FACESPACE_SERVER_APP_LEARN_H_

#include <vector>

#include "core/gallery/pending_gallery.h"
#include "server/app/new_face.h"

namespace facespace::app {

struct LearnedLookup {
  NeighborSearch search;  // Among the learned subjects.
  SubjectId subject = 0;  // The one that the face matches, or 0.
};

// Uses a tenth of the rate of `criteria`, since a false match would record two people as one.
LearnedLookup LookUpLearnedSubject(const GalleryEntry& gallery, std::span<const float> weights,
                                   const Criteria& criteria);

// Whether a sighting of `subject` at `now` would postpone their expiry by enough to be written.
bool IsRenewalDue(const GalleryEntry& gallery, SubjectId subject, int64_t now);

struct UnknownFace {
  NewFace face;
  NeighborSearch search;  // From LookUpLearnedSubject.
  int response_index = 0;
};

// Repeats the lookup of each face in `transaction`, so that it sees the subjects that earlier items
// and concurrent calls have learned, and sets `learned_as` in `response`. With `may_create`, a face
// without a match becomes a new subject, a match postpones the subject's expiry, and the call can
// fail with GALLERY_NOT_FOUND or MODEL_MISMATCH before any change.
absl::Status ResolveUnknownFaces(Transaction& transaction, GalleryId gallery,
                                 std::vector<UnknownFace>& faces, const Criteria& criteria,
                                 bool may_create, v1::IdentifyResponse& response);

}  // namespace facespace::app

#endif  // FACESPACE_SERVER_APP_LEARN_H_
