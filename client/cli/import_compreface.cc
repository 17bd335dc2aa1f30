// The command `import-compreface`.

#include <chrono>
#include <string>
#include <unordered_set>
#include <vector>

#include "client/cli/batcher.h"
#include "client/cli/commands.h"
#include "client/cli/compreface_source.h"
#include "core/base/local_server.h"

namespace facespace {
namespace {

// An interruption loses the downloads of one batch.
constexpr size_t kPicturesPerBatch = 64;

// Each face records its picture's URL as its source, which is all the state that a later run needs.
class CompreFaceImporter {
 public:
  CompreFaceImporter(Session& session, CompreFaceSource& source)
      : session_(session), source_(source) {}

  absl::Status Run() {
    FS_ASSIGN_OR_RETURN(const std::vector<std::string> subjects, source_.ListSubjects());
    FS_ASSIGN_OR_RETURN(std::vector<CompreFacePicture> pictures,
                        source_.ListPictures(session_.progress.callback()));
    session_.PrintNote(Cat("CompreFace has ", FormatCount(subjects.size(), "subject"), " and ",
                           FormatCount(pictures.size(), "picture"), "."));
    FS_ASSIGN_OR_RETURN(const std::unordered_set<std::string> stored_sources, OpenGallery());
    present_count_ = std::erase_if(pictures, [&](const CompreFacePicture& picture) {
      if (!stored_sources.contains(picture.url)) return false;
      subjects_with_faces_.insert(picture.subject);
      return true;
    });
    FS_RETURN_IF_ERROR(CopyPictures(pictures));
    FS_RETURN_IF_ERROR(CreateSubjectsWithoutFaces(subjects));
    session_.PrintNote(Cat("Imported ", FormatCount(added_count_, "face"), "; ", present_count_,
                           " were there already, and ", session_.failure_count(), " failed."));
    return absl::OkStatus();
  }

 private:
  // Returns the sources of the gallery's faces. Creates the gallery if it does not exist.
  absl::StatusOr<std::unordered_set<std::string>> OpenGallery() {
    v1::ListFacesRequest list;
    list.set_gallery(session_.args.gallery);
    list.set_any_subject(true);
    std::unordered_set<std::string> sources;
    absl::Status status =
        session_.ForEachPage(session_.client.ListFaces, list, [&](const auto& page) {
          for (const v1::Face& face : page.faces()) sources.insert(face.source());
        });
    if (GetErrorReason(status) == v1::GALLERY_NOT_FOUND) {
      v1::CreateGalleryRequest create;
      create.set_gallery(session_.args.gallery);
      status = session_.client.CreateGallery(create).status();
    }
    FS_RETURN_IF_ERROR(status);
    return sources;
  }

  absl::StatusOr<v1::EnrollRequest> DownloadAsRequest(const CompreFacePicture& picture) {
    v1::EnrollRequest request;
    FS_ASSIGN_OR_RETURN(*request.mutable_input()->mutable_image(),
                        source_.DownloadPicture(picture));
    // CompreFace accepts only a picture in which it finds one face, but it may miss a bystander.
    request.mutable_input()->set_face(v1::FACE_CHOICE_LARGEST);
    request.set_gallery(session_.args.gallery);
    request.set_subject(picture.subject);
    request.set_ignore_case(true);
    request.set_source(picture.url);
    return request;
  }

  absl::Status CopyPictures(const std::vector<CompreFacePicture>& pictures) {
    Batcher<v1::EnrollRequest, v1::EnrollResponse> batcher(
        session_, pictures.size(), kPicturesPerBatch,
        MakeBatchSender<v1::EnrollRequest, v1::EnrollResponse>(session_.client.EnrollBatch),
        [this](const std::string& label, const v1::EnrollResponse& response) {
          ++(response.duplicate() ? present_count_ : added_count_);
          session_.Print(label, response, FormatEnrollment(response));
        });
    for (const CompreFacePicture& picture : pictures) {
      absl::StatusOr<v1::EnrollRequest> request = DownloadAsRequest(picture);
      if (IsFatalError(request.status())) {
        FS_RETURN_IF_ERROR(batcher.Flush());
        return Annotate(request.status(), "the import stopped, and goes on if it is run again");
      }
      FS_RETURN_IF_ERROR(
          batcher.Add(Cat(picture.subject, "/", picture.image_id), std::move(request)));
    }
    return batcher.Flush();
  }

  // Leaves out those whose faces an earlier run copied, since they may have been renamed.
  absl::Status CreateSubjectsWithoutFaces(const std::vector<std::string>& subjects) {
    FS_ASSIGN_OR_RETURN(const SubjectsByName existing,
                        ListSubjectsByName(session_, session_.args.gallery));
    v1::CreateSubjectRequest create;
    create.set_gallery(session_.args.gallery);
    create.set_ignore_case(true);
    for (size_t done = 0; const std::string& subject : subjects) {
      session_.progress.Update("subjects", done++, subjects.size());
      if (subjects_with_faces_.contains(subject) || existing.contains(subject)) continue;
      create.set_subject(subject);
      absl::Status status = session_.client.CreateSubject(create).status();
      if (IsFatalError(status)) return status;
      if (!status.ok() && GetErrorReason(status) != v1::SUBJECT_EXISTS) {
        session_.ReportFailure(subject, status);
      }
    }
    return absl::OkStatus();
  }

  Session& session_;
  CompreFaceSource& source_;
  std::unordered_set<std::string> subjects_with_faces_;  // From an earlier run.
  size_t added_count_ = 0;
  size_t present_count_ = 0;
};

}  // namespace

absl::Status RunImportCompreFace(Session& session) {
  FS_ASSIGN_OR_RETURN(const std::string api_key, ReadKeyFromEnvironment("COMPREFACE_API_KEY"));
  if (api_key.empty()) {
    return Error(v1::KEY_MISSING,
                 "set COMPREFACE_API_KEY to the key of CompreFace's recognition service, or "
                 "COMPREFACE_API_KEY_FILE to a file with it");
  }
  const auto timeout = std::chrono::ceil<std::chrono::milliseconds>(
      std::chrono::duration<double>(session.args.connection.timeout_seconds));
  FS_ASSIGN_OR_RETURN(CompreFaceSource source,
                      CompreFaceSource::Open(session.args.name, api_key, timeout));
  return CompreFaceImporter(session, source).Run();
}

}  // namespace facespace
