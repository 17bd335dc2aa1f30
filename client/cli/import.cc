// The command `import`, which enrols an archive's faces. It can be run again after an interruption.

#include <ctime>
#include <limits>

#include "client/cli/batcher.h"
#include "client/cli/commands.h"
#include "client/cli/import_plan.h"
#include "core/archive/archive.h"

namespace facespace {
namespace {

// Reads the whole file, so that nothing is imported from a corrupt one.
absl::StatusOr<ArchiveContents> ReadArchiveContents(const std::filesystem::path& archive) {
  ArchiveContents contents;
  int64_t active = 0;
  const int64_t now = std::time(nullptr);
  FS_RETURN_IF_ERROR(ReadArchive(archive, [&](const v1::Record& record) {
    if (record.has_head()) active = record.head().active_model();
    if (record.has_model() && record.model().id() == active) contents.model = record.model();
    if (record.has_gallery()) contents.galleries[record.gallery().id()] = record.gallery();
    if (record.has_subject()) {
      if (!contents.galleries.contains(record.subject().gallery())) {
        return Error(v1::DATA_INVALID, "subject ", record.subject().id(),
                     " of the archive has no gallery");
      }
      if (const int64_t time = record.subject().expire_time(); time != 0 && time <= now) {
        contents.expired_subjects.insert(record.subject().id());
      } else {
        contents.subjects[record.subject().id()] = record.subject();
        contents.faceless_subjects.insert(record.subject().id());
      }
    }
    if (!record.has_face() || contents.expired_subjects.contains(record.face().subject()))
      return absl::OkStatus();
    contents.faceless_subjects.erase(record.face().subject());
    ++contents.face_count;
    if (record.face().crop().empty()) ++contents.cropless_face_count;
    const bool known = contents.subjects.contains(record.face().subject()) &&
                       contents.galleries.contains(record.face().gallery());
    return known ? absl::OkStatus()
                 : Error(v1::DATA_INVALID, "face ", record.face().id(),
                         " of the archive has no subject");
  }));
  return contents;
}

// A server without faces activates the archive's model. Any other keeps its own, if the faces can
// be re-projected.
absl::Status ReconcileModel(Session& session, const ArchiveContents& contents) {
  FS_ASSIGN_OR_RETURN(const v1::GetStatusResponse status, session.client.GetStatus());
  const v1::ModelInfo& archive_model = contents.model.info();
  if (status.model().model_id() == archive_model.model_id()) return absl::OkStatus();
  size_t faces = 0;
  FS_RETURN_IF_ERROR(session.ForEachPage(session.client.ListGalleries, {}, [&](const auto& page) {
    for (const v1::Gallery& gallery : page.galleries()) faces += gallery.face_count();
  }));
  if (faces == 0 && session.client.ListModels().ok()) {
    session.PrintNote(Cat("The server has no faces, so it takes the archive's model, ",
                          archive_model.model_id()));
    return ActivateFile(session, contents.model.file()).status();
  }
  if (status.model().takes_photos() != archive_model.takes_photos()) {
    return Error(v1::FACES_NOT_PORTABLE, "the archive's faces are from ",
                 archive_model.takes_photos() ? "photos" : "aligned images",
                 ", which the server's model does not take");
  }
  if (contents.cropless_face_count == 0) return absl::OkStatus();
  return Error(v1::FACES_NOT_PORTABLE, contents.cropless_face_count,
               " of the archive's faces are only weights of model ", archive_model.model_id(),
               ", and the server has another");
}

absl::Status CreateGalleries(Session& session, ArchiveContents& contents) {
  if (!session.args.gallery.empty() && contents.galleries.size() > 1) {
    return Error(v1::INVALID_REQUEST, "the archive has several galleries; leave out --gallery");
  }
  for (auto& [id, gallery] : contents.galleries) {
    if (!session.args.gallery.empty()) gallery.set_name(session.args.gallery);
    v1::CreateGalleryRequest request;
    request.set_gallery(gallery.name());
    request.set_weights_only(gallery.weights_only());
    *request.mutable_retention() = gallery.retention();
    FS_RETURN_IF_ERROR(CreateGalleryIfAbsent(session, request));
  }
  return absl::OkStatus();
}

absl::Status ImportFacelessSubjects(Session& session, const ArchiveContents& contents) {
  for (const int64_t id : contents.faceless_subjects) {
    const v1::SubjectRecord& subject = contents.subjects.at(id);
    const std::string& gallery = contents.galleries.at(subject.gallery()).name();
    absl::Status status;
    if (!contents.joined_subjects.contains(id)) {
      v1::CreateSubjectRequest request;
      request.set_gallery(gallery);
      request.set_subject(subject.name());
      *request.mutable_metadata() = subject.metadata().entries();
      request.set_expire_time(subject.expire_time());
      status = session.client.CreateSubject(request).status();
    } else if (!subject.metadata().entries().empty()) {
      v1::UpdateSubjectRequest request;
      request.set_gallery(gallery);
      request.set_subject(subject.name());
      *request.mutable_set_metadata() = subject.metadata().entries();
      status = session.client.UpdateSubject(request).status();
    }
    if (IsFatalError(status)) return status;
    if (!status.ok()) session.ReportFailure(Cat("subject ", id), status);
  }
  return absl::OkStatus();
}

// A learned subject whom the archive keeps for ever stays exempt from the server's retention.
void SetImportedExpiry(const v1::GalleryRecord& gallery, const v1::SubjectRecord& subject,
                       v1::EnrollRequest& request) {
  const v1::Retention& retention = gallery.retention();
  const bool is_kept_for_ever =
      subject.last_learn_time() == 0 ||
      (retention.has_learned_seconds() && retention.learned_seconds() == 0);
  if (subject.expire_time() != 0 || (subject.learned() && is_kept_for_ever))
    request.set_expire_time(subject.expire_time());
  request.set_last_learn_time(subject.last_learn_time());
}

v1::EnrollRequest MakeImportRequest(const ArchiveContents& contents, const v1::FaceRecord& face) {
  const v1::SubjectRecord& subject = contents.subjects.at(face.subject());
  v1::EnrollRequest request;
  request.set_gallery(contents.galleries.at(face.gallery()).name());
  request.set_subject(subject.name());
  request.set_learned(subject.learned());
  *request.mutable_metadata() = subject.metadata().entries();
  if (!contents.joined_subjects.contains(subject.id()))
    SetImportedExpiry(contents.galleries.at(face.gallery()), subject, request);
  request.set_source(face.origin().source());
  *request.mutable_source_box() = face.origin().box();
  // The face passed this check when it was first enrolled.
  request.set_max_face_distance(std::numeric_limits<float>::infinity());
  *request.mutable_input() = MakeFaceInput(contents, face);
  return request;
}

}  // namespace

absl::Status RunImport(Session& session) {
  constexpr size_t kFacesPerBatch = 2000;
  FS_ASSIGN_OR_RETURN(ArchiveContents contents, ReadArchiveContents(session.args.file));
  FS_RETURN_IF_ERROR(ReconcileModel(session, contents));
  FS_RETURN_IF_ERROR(CreateGalleries(session, contents));
  FS_RETURN_IF_ERROR(ResolveNameConflicts(session, session.args.file, contents));
  v1::Gallery added;
  Batcher<v1::EnrollRequest, v1::EnrollResponse> batcher(
      session, contents.face_count, kFacesPerBatch,
      MakeBatchSender<v1::EnrollRequest, v1::EnrollResponse>(session.client.EnrollBatch),
      [&](const std::string&, const v1::EnrollResponse& response) {
        if (!response.duplicate()) added.set_face_count(added.face_count() + 1);
      });
  FS_RETURN_IF_ERROR(ReadArchive(session.args.file, [&](const v1::Record& record) {
    if (!record.has_face() || contents.expired_subjects.contains(record.face().subject()))
      return absl::OkStatus();
    return batcher.Add(Cat("face ", record.face().id()),
                       MakeImportRequest(contents, record.face()));
  }));
  FS_RETURN_IF_ERROR(batcher.Flush());
  FS_RETURN_IF_ERROR(ImportFacelessSubjects(session, contents));
  if (const size_t count = contents.expired_subjects.size(); count > 0)
    session.PrintNote(Cat("Left out ", FormatCount(count, "expired subject"), "."));
  session.Print(added, {Cat("Added ", added.face_count(), " of the archive's ",
                            FormatCount(contents.face_count, "face"), ".")});
  return absl::OkStatus();
}

}  // namespace facespace
