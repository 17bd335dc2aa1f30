// The routes that change the faces and subjects of a gallery. Each finds its subject and writes in
// one transaction.

#include <functional>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "proto/errors.h"
#include "server/app/faces.h"
#include "server/app/handlers.h"
#include "server/app/limits.h"
#include "server/app/names.h"
#include "server/app/subjects.h"
#include "server/compreface/conversions.h"
#include "server/compreface/errors.h"
#include "server/compreface/handlers.h"

namespace facespace::compreface {
namespace {

// The caller and the gallery that their key selects.
struct Scope {
  Principal principal;
  std::string gallery;
};

// `write` runs on the writer's thread, and returns the body of the response.
absl::StatusOr<PendingWrite<Response>> WriteInGallery(
    const Context& context, std::function<absl::StatusOr<Json>(Transaction&, const Scope&)> write) {
  FS_ASSIGN_OR_RETURN(std::string gallery, SelectGallery(context));
  return PendingWrite<Response>{
      .write = [scope = Scope{context.principal, std::move(gallery)}, write = std::move(write)](
                   Transaction& transaction, Response& response) -> absl::Status {
        FS_ASSIGN_OR_RETURN(const Json json, write(transaction, scope));
        response = MakeJsonResponse(json);
        return absl::OkStatus();
      }};
}

// Calls `handler` for the key's gallery. Returns its write as a function that owns `request`.
template <typename RpcRequest, typename RpcResponse>
absl::StatusOr<std::function<absl::StatusOr<RpcResponse>(Transaction&)>> PrepareWrite(
    const Context& context, app::WriteHandler<RpcRequest, RpcResponse>* handler,
    RpcRequest request) {
  FS_ASSIGN_OR_RETURN(*request.mutable_gallery(), SelectGallery(context));
  const auto owned = std::make_shared<const RpcRequest>(std::move(request));
  FS_ASSIGN_OR_RETURN(PendingWrite<RpcResponse> pending, handler(context, *owned));
  return [owned, pending = std::move(pending)](
             Transaction& transaction) mutable -> absl::StatusOr<RpcResponse> {
    FS_RETURN_IF_ERROR(pending.write(transaction, pending.response));
    return pending.response;
  };
}

// Returns the name that a face or a subject is to get. `code_if_absent` depends on the route.
absl::StatusOr<std::string> ReadNewName(const Request& request, CompreFaceCode code_if_absent) {
  if (!request.has_subject()) return MakeRequestError(code_if_absent, "subject is missing");
  if (absl::StripAsciiWhitespace(request.subject()).empty()) {
    return MakeRequestError(CompreFaceCode::kEmptyField,
                            "subject must not be empty or only white space");
  }
  return ReadName(request.subject(), "subject");
}

// Returns a copy of the subject as they were.
absl::StatusOr<SubjectEntry> EraseSubject(Transaction& transaction, const Scope& scope,
                                          const std::string& name) {
  FS_ASSIGN_OR_RETURN(const SubjectRef subject,
                      FindSubject(transaction.snapshot(), scope.principal, scope.gallery, name,
                                  /*ignore_case=*/true));
  SubjectEntry erased = *subject.entry;
  v1::DeleteSubjectRequest request;
  request.set_gallery(scope.gallery);
  request.set_subject(erased.name);
  FS_RETURN_IF_ERROR(app::WriteSubjectDeletion(transaction, scope.principal, request));
  return erased;
}

// The subject stays, even without faces.
absl::StatusOr<Json> EraseFace(Transaction& transaction, const Scope& scope,
                               const std::string& image_id) {
  FS_ASSIGN_OR_RETURN(const FaceId face, ParseImageId(image_id));
  FS_ASSIGN_OR_RETURN(const SubjectRef subject,
                      app::FindSubjectOfFace(transaction.snapshot(), transaction.store(),
                                             scope.principal, scope.gallery, face));
  v1::DeleteFaceRequest request;
  request.set_gallery(scope.gallery);
  request.set_subject(subject.entry->name);
  request.set_face_id(face);
  request.set_last_face(v1::LAST_FACE_POLICY_KEEP_SUBJECT);
  FS_RETURN_IF_ERROR(app::WriteFaceDeletion(transaction, scope.principal, request));
  return FormatStoredFace(face, request.subject());
}

// Erases every subject. The response has what `count` returns for the gallery as it was.
absl::StatusOr<PendingWrite<Response>> EmptyGallery(const Context& context,
                                                    size_t (*count)(const GalleryEntry&)) {
  v1::DeleteGalleryRequest request;
  request.set_force(true);
  request.set_keep_gallery(true);
  FS_ASSIGN_OR_RETURN(auto write, PrepareWrite(context, app::DeleteGallery, std::move(request)));
  return WriteInGallery(
      context,
      [write, count](Transaction& transaction, const Scope& scope) -> absl::StatusOr<Json> {
        FS_ASSIGN_OR_RETURN(const GalleryId id,
                            FindGallery(transaction.snapshot(), scope.principal, scope.gallery));
        const size_t deleted_count = count(*transaction.snapshot().galleries.Find(id));
        transaction.SetActor(scope.principal.key().id(), "DeleteGallery");
        FS_RETURN_IF_ERROR(write(transaction).status());
        return Json{{"deleted", deleted_count}};
      });
}

}  // namespace

absl::StatusOr<PendingWrite<Response>> AddFace(const Context& context, Request& request) {
  v1::EnrollRequest enroll;
  FS_ASSIGN_OR_RETURN(*enroll.mutable_subject(),
                      ReadNewName(request, CompreFaceCode::kMissingParameter));
  FS_ASSIGN_OR_RETURN(*enroll.mutable_input(), TakeImage(request, *request.mutable_file(), "file"));
  enroll.set_ignore_case(true);
  enroll.set_require_gallery(true);
  FS_ASSIGN_OR_RETURN(auto write, PrepareWrite(context, app::Enroll, std::move(enroll)));
  return WriteInGallery(
      context, [write](Transaction& transaction, const Scope& /*scope*/) -> absl::StatusOr<Json> {
        FS_ASSIGN_OR_RETURN(const v1::EnrollResponse face, write(transaction));
        return FormatStoredFace(face.face_id(), face.subject());
      });
}

absl::StatusOr<PendingWrite<Response>> DeleteFace(const Context& context, Request& request) {
  return WriteInGallery(context, [&request](Transaction& transaction, const Scope& scope) {
    return EraseFace(transaction, scope, request.image_id());
  });
}

absl::StatusOr<PendingWrite<Response>> DeleteListedFaces(const Context& context, Request& request) {
  FS_RETURN_IF_ERROR(CheckLimit(request.image_ids_size(), kMaxBatchItems, "image ids"));
  return WriteInGallery(
      context, [&request](Transaction& transaction, const Scope& scope) -> absl::StatusOr<Json> {
        Json faces = Json::array();
        for (const std::string& image_id : request.image_ids()) {
          absl::StatusOr<Json> face = EraseFace(transaction, scope, image_id);
          if (GetErrorReason(face.status()) == v1::FACE_NOT_FOUND) continue;
          FS_ASSIGN_OR_RETURN(faces.emplace_back(), std::move(face));
        }
        return faces;
      });
}

absl::StatusOr<PendingWrite<Response>> DeleteFacesOfSubject(const Context& context,
                                                            Request& request) {
  if (request.subject().empty()) {
    FS_RETURN_IF_ERROR(context.principal.Require(
        v1::ROLE_ADMIN, "subject is missing or empty, which would delete every face. That"));
    return EmptyGallery(context, [](const GalleryEntry& gallery) { return gallery.face_count; });
  }
  return WriteInGallery(
      context, [&request](Transaction& transaction, const Scope& scope) -> absl::StatusOr<Json> {
        const auto erased = EraseSubject(transaction, scope, request.subject());
        if (GetErrorReason(erased.status()) == v1::SUBJECT_NOT_FOUND) return Json{{"deleted", 0}};
        FS_RETURN_IF_ERROR(erased.status());
        return Json{{"deleted", erased->faces.size()}};
      });
}

absl::StatusOr<PendingWrite<Response>> AddSubject(const Context& context, Request& request) {
  FS_ASSIGN_OR_RETURN(const std::string name, ReadNewName(request, CompreFaceCode::kEmptyField));
  v1::CreateSubjectRequest create;
  create.set_subject(name);
  create.set_ignore_case(true);
  FS_ASSIGN_OR_RETURN(auto write, PrepareWrite(context, app::CreateSubject, std::move(create)));
  return WriteInGallery(
      context,
      [write, name](Transaction& transaction, const Scope& /*scope*/) -> absl::StatusOr<Json> {
        FS_RETURN_IF_ERROR(write(transaction).status());
        return Json{{"subject", name}};
      });
}

absl::StatusOr<PendingWrite<Response>> RenameSubject(const Context& context, Request& request) {
  FS_ASSIGN_OR_RETURN(const std::string name, ReadNewName(request, CompreFaceCode::kEmptyField));
  return WriteInGallery(
      context,
      [&request, name](Transaction& transaction, const Scope& scope) -> absl::StatusOr<Json> {
        FS_ASSIGN_OR_RETURN(const SubjectRef subject,
                            FindSubject(transaction.snapshot(), scope.principal, scope.gallery,
                                        request.path_subject(), /*ignore_case=*/true));
        if (subject.entry->name == name) return Json{{"updated", false}};
        v1::UpdateSubjectRequest update;
        update.set_gallery(scope.gallery);
        update.set_subject(subject.entry->name);
        update.set_new_subject(name);
        update.set_merge(true);
        update.set_ignore_case(true);
        FS_RETURN_IF_ERROR(app::WriteSubjectUpdate(transaction, scope.principal, update));
        return Json{{"updated", true}};
      });
}

absl::StatusOr<PendingWrite<Response>> DeleteSubject(const Context& context, Request& request) {
  return WriteInGallery(
      context, [&request](Transaction& transaction, const Scope& scope) -> absl::StatusOr<Json> {
        FS_ASSIGN_OR_RETURN(const SubjectEntry erased,
                            EraseSubject(transaction, scope, request.path_subject()));
        return Json{{"subject", erased.name}};
      });
}

absl::StatusOr<PendingWrite<Response>> DeleteAllSubjects(const Context& context, Request& request) {
  if (request.has_subject()) {
    return Error(v1::INVALID_REQUEST,
                 "this route deletes every subject, and takes no subject; to delete one, put its "
                 "name in the path");
  }
  return EmptyGallery(context, [](const GalleryEntry& gallery) { return gallery.subjects.size(); });
}

}  // namespace facespace::compreface
