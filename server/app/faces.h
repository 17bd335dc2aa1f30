// Finds, describes and deletes stored faces, for the handlers that share those steps.

#ifndef FACESPACE_SERVER_APP_FACES_H_
#define FACESPACE_SERVER_APP_FACES_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "facespace/v1/galleries.pb.h"
#include "server/app/names.h"

namespace facespace::app {

// Finds a face by its id alone. Fails as FindGallery does, or with FACE_NOT_FOUND, also if the face
// has been moved since `snapshot`.
absl::StatusOr<SubjectRef> FindSubjectOfFace(const Snapshot& snapshot, Connection& store,
                                             const Principal& principal, std::string_view gallery,
                                             FaceId face);

// Sets the `source` and `box` of a Face or a ClusteredFace.
template <typename Face>
void DescribeOrigin(const v1::OriginRecord& origin, Face& face) {
  if (!origin.source().empty()) face.set_source(origin.source());
  if (origin.has_box()) *face.mutable_box() = origin.box();
}

// Ignores the request's `request_id`.
absl::Status WriteFaceDeletion(Transaction& transaction, const Principal& principal,
                               const v1::DeleteFaceRequest& request);

}  // namespace facespace::app

#endif  // FACESPACE_SERVER_APP_FACES_H_
