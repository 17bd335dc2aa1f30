// The routes that read the faces and subjects of a gallery.

#include <algorithm>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "proto/errors.h"
#include "server/app/handlers.h"
#include "server/app/limits.h"
#include "server/compreface/conversions.h"
#include "server/compreface/handlers.h"

namespace facespace::compreface {
namespace {

constexpr int kDefaultFacesPerPage = 20;

// Accounts for one element of a list: its JSON text, and its nodes in the tree.
absl::Status ReserveListEntry(const Context& context, const std::string& subject,
                              size_t other_json_bytes) {
  constexpr size_t kNodeBytes = 256;
  const size_t bytes = subject.size() + other_json_bytes;
  return context.response_budget.Reserve(bytes, 2 * bytes + kNodeBytes);
}

}  // namespace

absl::StatusOr<Response> ListFaces(const Context& context, Request& request) {
  constexpr size_t kEntryJsonBytes = 64;
  const int64_t page_size = request.has_size() ? request.size() : kDefaultFacesPerPage;
  v1::ListFacesRequest list;
  FS_ASSIGN_OR_RETURN(*list.mutable_gallery(), SelectGallery(context));
  list.set_subject(request.subject());
  list.set_any_subject(request.subject().empty());
  list.set_ignore_case(true);
  list.set_skip(std::min<int64_t>(request.page() * page_size, std::numeric_limits<int32_t>::max()));

  // One page here may span several of ListFaces, all of the same snapshot.
  Json faces = Json::array();
  int64_t total_count = 0;
  do {
    FS_RETURN_IF_ERROR(context.cancellation.Check());
    list.set_page_size(page_size - std::ssize(faces));
    const absl::StatusOr<v1::ListFacesResponse> page = app::ListFaces(context, list);
    if (GetErrorReason(page.status()) == v1::SUBJECT_NOT_FOUND) break;
    FS_RETURN_IF_ERROR(page.status());
    for (const v1::Face& face : page->faces()) {
      FS_RETURN_IF_ERROR(ReserveListEntry(context, face.subject(), kEntryJsonBytes));
      faces.push_back(FormatStoredFace(face.face_id(), face.subject()));
    }
    total_count = page->total_size();
    list.clear_skip();
    list.set_page_token(page->next_page_token());
  } while (!list.page_token().empty() && std::ssize(faces) < page_size);
  return MakeJsonResponse({{"faces", std::move(faces)},
                           {"page_number", request.page()},
                           {"page_size", page_size},
                           {"total_pages", (total_count + page_size - 1) / page_size},
                           {"total_elements", total_count}});
}

absl::StatusOr<Response> GetFaceImage(const Context& context, Request& request) {
  FS_ASSIGN_OR_RETURN(const v1::GetFaceRequest lookup, MakeFaceLookup(context, request));
  FS_ASSIGN_OR_RETURN(v1::Face face, app::GetFace(context, lookup));
  if (!face.has_crop()) {
    return Error(v1::FACE_NOT_FOUND, "this face is stored as weights only, and has no picture");
  }
  Response response;
  response.set_body(std::move(*face.mutable_crop()));
  return response;
}

absl::StatusOr<Response> ListSubjects(const Context& context, Request& /*request*/) {
  constexpr size_t kEntryJsonBytes = 3;
  v1::ListSubjectsRequest list;
  FS_ASSIGN_OR_RETURN(*list.mutable_gallery(), SelectGallery(context));
  list.set_page_size(kMaxPageSize);
  Json names = Json::array();
  do {
    FS_RETURN_IF_ERROR(context.cancellation.Check());
    FS_ASSIGN_OR_RETURN(const v1::ListSubjectsResponse page, app::ListSubjects(context, list));
    for (const v1::Subject& subject : page.subjects()) {
      FS_RETURN_IF_ERROR(ReserveListEntry(context, subject.subject(), kEntryJsonBytes));
      names.push_back(subject.subject());
    }
    list.set_page_token(page.next_page_token());
  } while (!list.page_token().empty());
  return MakeJsonResponse({{"subjects", std::move(names)}});
}

}  // namespace facespace::compreface
