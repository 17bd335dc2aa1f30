// Decides which subject of the server each subject of an archive is imported into.

#ifndef FACESPACE_CLIENT_CLI_IMPORT_PLAN_H_
#define FACESPACE_CLIENT_CLI_IMPORT_PLAN_H_

#include <cstdint>
#include <filesystem>
#include <map>
#include <set>
#include <unordered_map>

#include "client/cli/session.h"
#include "facespace/v1/records.pb.h"

namespace facespace {

// An archive without its faces.
struct ArchiveContents {
  v1::ModelRecord model;  // The active one.
  std::map<int64_t, v1::GalleryRecord> galleries;
  std::unordered_map<int64_t, v1::SubjectRecord> subjects;
  std::set<int64_t> expired_subjects;  // Not in `subjects`, nor counted below.
  std::set<int64_t> faceless_subjects;
  std::set<int64_t> joined_subjects;  // Those that the server has already.
  size_t face_count = 0;
  size_t cropless_face_count = 0;
};

// The face as an input of Enroll or Project: its crop, or else its weights.
v1::Input MakeFaceInput(const ArchiveContents& contents, const v1::FaceRecord& face);

// Edits `contents.subjects` so that enrolling them mixes no two people and overwrites no metadata.
//
// An equal name does not prove an equal person, but a shared face does. A subject therefore takes
// the first of "NAME", "NAME (2)", "NAME (3)"… that is free or already has one of its faces, which
// also lets an interrupted import resume. A subject without faces joins the subject of their name.
// The server's expiry time, and its metadata for a key, are kept. Each such decision is printed as
// a note.
absl::Status ResolveNameConflicts(Session& session, const std::filesystem::path& archive,
                                  ArchiveContents& contents);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_IMPORT_PLAN_H_
