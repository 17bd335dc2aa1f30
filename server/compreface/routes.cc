#include "server/compreface/routes.h"

#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "proto/errors.h"
#include "server/compreface/errors.h"
#include "server/compreface/handlers.h"
#include "server/compreface/request_decoder.h"
#include "server/dispatch/method_table.h"

namespace facespace {
namespace compreface {
namespace {

constexpr std::string_view kPathPrefix = "/api/v1/";

struct RouteRow {
  const char* verb;
  const char* path;
  MethodSpec method;
  unsigned status = MHD_HTTP_OK;
  const char* content_type = kJsonType;
};

WorkerPoolKind SelectPoolForImages(WorkerPoolKind pool, const Snapshot& snapshot,
                                   const Message& message) {
  const auto& request = static_cast<const Request&>(message);
  for (const v1::Input* input :
       {&request.file(), &request.source_image(), &request.target_image()}) {
    if (input->has_image()) pool = SelectPoolForInput(pool, snapshot, *input);
  }
  return pool;
}

// The metrics, the log and the audit record the route's calls under the name of `rpc`.
template <typename Result>
MethodSpec MakeMethod(const char* rpc, RouteHandler<Result>* handler, v1::Role role,
                      WorkerPoolKind pool = WorkerPoolKind::kSmall) {
  MethodSpec method = MakeMethodSpec<Request>(FindMethodSpec(rpc)->descriptor, {role}, pool,
                                              [handler] { return handler; });
  method.select_pool = SelectPoolForImages;
  return method;
}

std::vector<RouteRow> MakeRouteRows() {
  constexpr v1::Role kRecognise = v1::ROLE_RECOGNISE;
  constexpr v1::Role kEnrol = v1::ROLE_ENROL;
  constexpr WorkerPoolKind kLarge = WorkerPoolKind::kLarge;
  constexpr const char* kFaces = "recognition/faces";
  constexpr const char* kSubjects = "recognition/subjects";
  constexpr const char* kSubject = "recognition/subjects/{path_subject...}";
  return {
      {"POST", "recognition/recognize", MakeMethod("Identify", Recognize, kRecognise)},
      {"POST", "detection/detect", MakeMethod("Detect", DetectFaces, kRecognise)},
      {"POST", "verification/verify", MakeMethod("Compare", VerifyImages, kRecognise)},
      // Face ids are sequential, so with a recognise key this route would list the subjects.
      {"POST", "recognition/faces/{image_id}/verify",
       MakeMethod("Verify", VerifyStoredFace, kEnrol)},
      {"POST", kFaces, MakeMethod("Enroll", AddFace, kEnrol), MHD_HTTP_CREATED},
      {"GET", kFaces, MakeMethod("ListFaces", ListFaces, kEnrol, kLarge)},
      {"DELETE", kFaces, MakeMethod("DeleteSubject", DeleteFacesOfSubject, kEnrol)},
      {"GET", "recognition/faces/{image_id}/img", MakeMethod("GetFace", GetFaceImage, kEnrol),
       MHD_HTTP_OK, "image/png"},
      {"DELETE", "recognition/faces/{image_id}", MakeMethod("DeleteFace", DeleteFace, kEnrol)},
      {"POST", "recognition/faces/delete", MakeMethod("DeleteFace", DeleteListedFaces, kEnrol)},
      {"GET", kSubjects, MakeMethod("ListSubjects", ListSubjects, kEnrol, kLarge)},
      {"POST", kSubjects, MakeMethod("CreateSubject", AddSubject, kEnrol), MHD_HTTP_CREATED},
      {"DELETE", kSubjects, MakeMethod("DeleteGallery", DeleteAllSubjects, v1::ROLE_ADMIN)},
      {"PUT", kSubject, MakeMethod("UpdateSubject", RenameSubject, kEnrol)},
      {"DELETE", kSubject, MakeMethod("DeleteSubject", DeleteSubject, kEnrol)},
  };
}

// `row` must outlive the route.
CallRoute MakeCallRoute(const RouteRow& row) {
  return {.method = &row.method,
          .decode_request =
              [](HttpRequest http, Message& request) {
                return DecodeRequest(std::move(http), static_cast<Request&>(request));
              },
          .encode_response = [&row](const Message& response,
                                    ByteReserver reserve_bytes) -> absl::StatusOr<HttpResponse> {
            const std::string& body = static_cast<const Response&>(response).body();
            FS_RETURN_IF_ERROR(reserve_bytes(body.size()));
            return HttpResponse{row.status, row.content_type, body};
          },
          .encode_error = EncodeError,
          .read_api_key = [](HeaderReader get_header) { return get_header("x-api-key"); }};
}

}  // namespace
}  // namespace compreface

void AddCompreFaceRoutes(RouteTable& routes) {
  static const std::vector<compreface::RouteRow> kRows = compreface::MakeRouteRows();
  for (const compreface::RouteRow& row : kRows) {
    const std::string path = Cat(compreface::kPathPrefix, row.path);
    routes.Add(row.verb, path, compreface::MakeCallRoute(row));
    routes.Add("", path, compreface::MakeUnknownRouteResponse);
  }
  routes.Add("", Cat(compreface::kPathPrefix, "{path...}"), compreface::MakeUnknownRouteResponse);
}

}  // namespace facespace
