#include <algorithm>
#include <cmath>

#include "core/locate/find_faces.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// gRPC carries the message in a header, whose size is limited.
constexpr size_t kMaxListedBoxes = 50;

absl::Status MakeSeveralFacesError(const std::vector<FoundFace>& faces) {
  std::string boxes;
  for (size_t i = 0; i < std::min(faces.size(), kMaxListedBoxes); ++i) {
    const Box& box = faces[i].box;
    boxes += Cat(" ", box.x, ",", box.y, ",", box.width, ",", box.height);
  }
  return Error(v1::SEVERAL_FACES, "the photo has ", faces.size(),
               " faces; choose the largest, the central one or a box (x,y,width,height):", boxes,
               faces.size() > kMaxListedBoxes ? " ..." : "");
}

}  // namespace

absl::StatusOr<FoundFace> ChooseFace(FoundFaces found, FaceChoice choice) {
  if (found.faces.empty()) return Error(v1::NO_FACE, "no face was found in the photo");
  if (choice == FaceChoice::kOnly && found.faces.size() > 1)
    return MakeSeveralFacesError(found.faces);
  if (choice != FaceChoice::kCentral) return std::move(found.faces.front());
  return std::move(*std::ranges::min_element(found.faces, {}, [&](const FoundFace& face) {
    return std::hypot(2.0 * face.box.x + face.box.width - found.image_size.width,
                      2.0 * face.box.y + face.box.height - found.image_size.height);
  }));
}

}  // namespace facespace
