// The commands that manage subjects and their faces.

#include <map>

#include "client/cli/commands.h"
#include "client/cli/images.h"
#include "client/cli/times.h"
#include "client/flags/output_file.h"

namespace facespace {
namespace {

template <typename Request>
Request MakeSubjectRequest(const Arguments& args) {
  Request request;
  request.set_gallery(args.gallery);
  request.set_subject(args.subject);
  return request;
}

void PrintSubject(Session& session, const v1::Subject& subject, bool shows_expiry) {
  std::vector<std::string> columns = {subject.subject(), FormatCount(subject.face_count(), "face")};
  if (subject.learned()) columns.emplace_back("learned");
  const std::map<std::string, std::string> sorted(subject.metadata().begin(),
                                                  subject.metadata().end());
  for (const auto& [key, value] : sorted) columns.push_back(Cat(key, "=", value));
  if (shows_expiry && subject.has_expire_time())
    columns.push_back("expires " + FormatTimestamp(subject.expire_time()));
  session.Print(subject, columns);
}

}  // namespace

absl::Status RunSubjects(Session& session) {
  v1::ListSubjectsRequest request;
  request.set_gallery(session.args.gallery);
  request.set_search(session.args.search);
  FS_RETURN_IF_ERROR(ParseEntries(session.args.entries, *request.mutable_filter()));
  return session.ForEachPage(session.client.ListSubjects, request, [&](const auto& page) {
    for (const v1::Subject& subject : page.subjects()) {
      // The list shows only the times that were set, not those that follow from the retention.
      PrintSubject(session, subject, /*shows_expiry=*/!subject.has_last_learn_time());
    }
  });
}

absl::Status RunRename(Session& session) {
  const Arguments& args = session.args;
  auto request = MakeSubjectRequest<v1::UpdateSubjectRequest>(args);
  request.set_new_subject(args.name);
  return session.PrintConfirmation(session.client.UpdateSubject(request),
                                   Cat("Renamed ", args.subject, " to ", args.name, "."));
}

absl::Status RunMerge(Session& session) {
  const Arguments& args = session.args;
  auto request = MakeSubjectRequest<v1::MergeSubjectsRequest>(args);
  request.set_into(args.name);
  return session.PrintConfirmation(session.client.MergeSubjects(request),
                                   Cat("Merged ", args.subject, " into ", args.name, "."));
}

absl::Status RunMetadata(Session& session) {
  const Arguments& args = session.args;
  FS_ASSIGN_OR_RETURN(const int64_t expire_time, ParseExpireTime(args.expire.value_or("never")));
  if (args.create) {
    auto request = MakeSubjectRequest<v1::CreateSubjectRequest>(args);
    request.set_expire_time(expire_time);
    FS_RETURN_IF_ERROR(ParseEntries(args.entries, *request.mutable_metadata()));
    FS_RETURN_IF_ERROR(session.client.CreateSubject(request).status());
  } else if (!args.entries.empty() || !args.names.empty() || args.expire) {
    auto request = MakeSubjectRequest<v1::UpdateSubjectRequest>(args);
    if (args.expire) request.set_expire_time(expire_time);
    FS_RETURN_IF_ERROR(ParseEntries(args.entries, *request.mutable_set_metadata()));
    for (const std::string& key : args.names) request.add_remove_metadata(key);
    FS_RETURN_IF_ERROR(session.client.UpdateSubject(request).status());
  }
  FS_ASSIGN_OR_RETURN(const v1::Subject subject,
                      session.client.GetSubject(MakeSubjectRequest<v1::GetSubjectRequest>(args)));
  PrintSubject(session, subject, /*shows_expiry=*/true);
  return absl::OkStatus();
}

absl::Status RunDelete(Session& session) {
  return session.PrintConfirmation(
      session.client.DeleteSubject(MakeSubjectRequest<v1::DeleteSubjectRequest>(session.args)),
      Cat("Erased ", session.args.subject, "."));
}

absl::Status RunFaces(Session& session) {
  auto request = MakeSubjectRequest<v1::ListFacesRequest>(session.args);
  request.set_any_subject(session.args.all_subjects);
  if (request.subject().empty() && !request.any_subject())
    return Error(v1::INVALID_REQUEST, "face list takes SUBJECT or --all");
  return session.ForEachPage(session.client.ListFaces, request, [&](const auto& page) {
    for (const v1::Face& face : page.faces()) {
      std::vector<std::string> columns = {
          Cat(face.face_id()), face.weights_only() ? "weights only" : "with a crop", face.source(),
          face.has_box() ? FormatBox(face.box()) : ""};
      if (request.any_subject()) columns.push_back(face.subject());
      while (columns.back().empty()) columns.pop_back();
      session.Print(face, columns);
    }
  });
}

absl::Status RunFaceGet(Session& session) {
  const Arguments& args = session.args;
  auto request = MakeSubjectRequest<v1::GetFaceRequest>(args);
  request.set_face_id(args.id);
  FS_ASSIGN_OR_RETURN(const v1::Face face, session.client.GetFace(request));
  if (!args.file.empty()) {
    if (face.crop().empty()) return Error(v1::FACE_NOT_FOUND, "the face is kept as weights only");
    FS_RETURN_IF_ERROR(WriteOutputFile(args.file, face.crop(), "\x89PNG", "a PNG file"));
  }
  session.Print(face, {Cat(face.face_id()), FormatCount(face.weights().values_size(), "weight"),
                       Cat("a crop of ", face.crop().size(), " bytes")});
  return absl::OkStatus();
}

absl::Status RunFaceMove(Session& session) {
  const Arguments& args = session.args;
  v1::MoveFacesRequest request;
  request.set_gallery(args.gallery);
  request.mutable_face_ids()->Add(args.face_ids.begin(), args.face_ids.end());
  request.set_into(args.subject);
  // A move erases no named subject's metadata or events.
  request.set_last_face(v1::LAST_FACE_POLICY_KEEP_SUBJECT);
  return session.PrintConfirmation(
      session.client.MoveFaces(request),
      Cat("Moved ", FormatCount(args.face_ids.size(), "face"), " to ", args.subject, "."));
}

absl::Status RunFaceDelete(Session& session) {
  auto request = MakeSubjectRequest<v1::DeleteFaceRequest>(session.args);
  request.set_face_id(session.args.id);
  return session.PrintConfirmation(session.client.DeleteFace(request),
                                   Cat("Erased face ", session.args.id, "."));
}

}  // namespace facespace
