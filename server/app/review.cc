// ReviewGallery.

#include "core/gallery/review.h"

#include <algorithm>
#include <map>
#include <utility>

#include "server/app/handlers.h"
#include "server/app/names.h"
#include "server/app/paging.h"
#include "server/app/verdict.h"

namespace facespace::app {
namespace {

// Shortens `review`, which starts at subject `first`, to the subjects whose findings fit in
// kMaxPageBytes. The next page checks the others again.
void TruncateToPage(const GalleryEntry& gallery, SubjectId first, Review& review) {
  const auto get_checked_subject = [&](const DuplicateSubjects& pair) {
    return pair.subject >= first ? pair.subject : pair.other.subject;
  };
  const auto estimate_bytes = [&](SubjectId id) {
    return EstimateWireBytes(*gallery.subjects.Find(id));
  };
  std::map<SubjectId, size_t> bytes_by_subject;
  for (const DuplicateSubjects& pair : review.duplicates) {
    bytes_by_subject[get_checked_subject(pair)] +=
        kMaxNameBytes + estimate_bytes(pair.other.subject);
  }
  for (const SuspectFace& face : review.suspect_faces) {
    const std::optional<Candidate>& other = face.warnings.looks_like;
    bytes_by_subject[face.subject] += kMaxNameBytes + (other ? estimate_bytes(other->subject) : 0);
  }
  size_t page_bytes = 0;
  const auto overflow = std::ranges::find_if(bytes_by_subject, [&](const auto& entry) {
    return std::exchange(page_bytes, page_bytes + entry.second) > 0 && page_bytes > kMaxPageBytes;
  });
  if (overflow == bytes_by_subject.end()) return;
  review.next = overflow->first;
  std::erase_if(review.duplicates,
                [&](const auto& pair) { return get_checked_subject(pair) >= review.next; });
  std::erase_if(review.suspect_faces,
                [&](const auto& face) { return face.subject >= review.next; });
  size_t face_count = 0;
  gallery.subjects.ForEach(first, [&](SubjectId id, const SubjectEntry& subject) {
    if (id < review.next) face_count += subject.faces.size();
    return id < review.next;
  });
  review.checked_face_count = std::min(review.checked_face_count, face_count);
}

}  // namespace

absl::StatusOr<v1::ReviewGalleryResponse> ReviewGallery(const Context& context,
                                                        const v1::ReviewGalleryRequest& request) {
  const Snapshot& snapshot = *context.snapshot;
  FS_ASSIGN_OR_RETURN(const GalleryId id,
                      FindGallery(snapshot, context.principal, request.gallery()));
  const GalleryEntry& gallery = *snapshot.galleries.Find(id);
  FS_ASSIGN_OR_RETURN(const int64_t first, ReadPageToken(request.page_token()));
  Review review = facespace::ReviewGallery(*gallery.index, first);
  TruncateToPage(gallery, first, review);
  v1::ReviewGalleryResponse response;
  for (const DuplicateSubjects& pair : review.duplicates) {
    v1::ReviewGalleryResponse::Duplicate& out = *response.add_duplicates();
    out.set_subject(gallery.subjects.Find(pair.subject)->name);
    out.set_face_id(pair.face);
    DescribeCandidate(gallery, pair.other, *out.mutable_other());
  }
  for (const SuspectFace& face : review.suspect_faces) {
    v1::ReviewGalleryResponse::DoubtfulFace& out = *response.add_doubtful_faces();
    out.set_subject(gallery.subjects.Find(face.subject)->name);
    out.set_face_id(face.face);
    out.set_unlike_own(face.warnings.unlike_own);
    if (face.warnings.looks_like) {
      DescribeCandidate(gallery, *face.warnings.looks_like, *out.mutable_looks_like());
    }
  }
  response.set_faces_checked(static_cast<int32_t>(review.checked_face_count));
  if (review.next != 0) response.set_next_page_token(std::to_string(review.next));
  response.set_revision(snapshot.head.revision());
  return response;
}

}  // namespace facespace::app
