// The commands of `facespace`. Its --help says what each does.

#ifndef FACESPACE_CLIENT_CLI_COMMANDS_H_
#define FACESPACE_CLIENT_CLI_COMMANDS_H_

#include "absl/status/status.h"
#include "client/cli/session.h"
#include "core/locate/annotate.h"

namespace facespace {

using CommandFunction = absl::Status(Session& session);

// enroll.cc
CommandFunction RunEnroll;

// recognise.cc
CommandFunction RunIdentify, RunVerify, RunCompare;

// track.cc
CommandFunction RunTrack;

// analyse.cc
CommandFunction RunScore, RunDetect, RunProject, RunReconstruct;

// subjects.cc
CommandFunction RunSubjects, RunRename, RunMerge, RunMetadata, RunDelete;
CommandFunction RunFaces, RunFaceGet, RunFaceMove, RunFaceDelete;

// cluster.cc and search.cc
CommandFunction RunCluster, RunSearch;

// galleries.cc
CommandFunction RunGalleryList, RunGalleryCreate, RunGallerySet, RunGalleryDelete;

// admin.cc
CommandFunction RunModelList, RunModelActivate, RunModelDelete;
CommandFunction RunKeyList, RunKeyCreate, RunKeyRevoke, RunAudit, RunStatus, RunMetrics;

// events.cc
CommandFunction RunEvents, RunCameraList, RunCameraDelete;
CommandFunction RunWebhookList, RunWebhookCreate, RunWebhookDelete;

// export.cc and import.cc
CommandFunction RunBackup, RunExport, RunImport;

// import_compreface.cc
CommandFunction RunImportCompreFace;

// The lines to print for an enrolment, with its warnings.
std::vector<std::string> FormatEnrollment(const v1::EnrollResponse& response);

using IdentifiedFaces = google::protobuf::RepeatedPtrField<v1::IdentifiedFace>;

// Prints the `faces` of `response` for `image`, and returns their annotations.
std::vector<Annotation> PrintFaces(Session& session, const std::string& image,
                                   const google::protobuf::Message& response,
                                   const IdentifiedFaces& faces);

// Uploads and activates a model file, showing progress.
absl::StatusOr<v1::ActivateModelResponse> ActivateFile(Session& session, std::string_view file);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_COMMANDS_H_
