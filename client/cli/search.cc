// The command `search`.

#include "client/cli/commands.h"
#include "client/cli/images.h"

namespace facespace {

absl::Status RunSearch(Session& session) {
  const Arguments& args = session.args;
  if (args.images.size() != 1) return Error(v1::INVALID_REQUEST, "search takes one IMAGE");
  v1::SearchFacesRequest request;
  request.set_gallery(args.gallery);
  *request.mutable_thresholds() = ReadThresholds(args);
  FS_ASSIGN_OR_RETURN(*request.mutable_input(), ReadInput(args, args.images[0]));
  return session.ForEachPage(session.client.SearchFaces, request, [&](const auto& page) {
    if (page.total_size() == 0) session.PrintNote("No stored face matches.");
    for (const v1::Face& face : page.faces()) {
      session.Print(face, {face.source(), face.has_box() ? FormatBox(face.box()) : "",
                           face.subject(), Cat("face ", face.face_id())});
    }
  });
}

}  // namespace facespace
