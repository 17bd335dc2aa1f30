#include "client/cli/import_plan.h"

#include <algorithm>
#include <cmath>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "core/archive/archive.h"
#include "core/base/parallel.h"

namespace facespace {
namespace {

constexpr int kMaxConcurrentComparisons = 8;
constexpr size_t kFacesPerComparisonBatch = 1024;

// Servers on different CPUs round a projection differently. Two photos differ by far more.
constexpr double kMaxRelativeDifference = 1e-4;

bool AreSameWeights(const v1::Weights& first, const v1::Weights& second) {
  if (first.values_size() != second.values_size()) return false;
  double squared_norm = 0;
  double squared_difference = 0;
  for (int i = 0; i < first.values_size(); ++i) {
    squared_norm += std::pow(first.values(i), 2);
    squared_difference += std::pow(first.values(i) - second.values(i), 2);
  }
  return std::sqrt(squared_difference) <= kMaxRelativeDifference * std::sqrt(squared_norm);
}

std::string MakeNumberedName(const std::string& name, int number) {
  return number == 1 ? name : Cat(name, " (", number, ")");
}

// An archive subject whose name is in use on the server.
struct NameConflict {
  std::string gallery;
  std::vector<const v1::Subject*> candidates;  // The server's "NAME", "NAME (2)" and so on.
  std::string free_name;
  std::vector<v1::Input> faces;        // Read from the archive, and not yet compared.
  const v1::Subject* match = nullptr;  // The candidate that shares a face.
};

absl::StatusOr<bool> SharesFace(const Client& client, const NameConflict& conflict,
                                const v1::Subject& candidate) {
  if (candidate.face_count() == 0) return false;
  std::vector<v1::Weights> projections;  // Of `conflict.faces`, computed on first use.
  const auto is_shared = [&](int64_t face_id) -> absl::StatusOr<bool> {
    v1::GetFaceRequest request;
    request.set_gallery(conflict.gallery);
    request.set_subject(candidate.subject());
    request.set_face_id(face_id);
    FS_ASSIGN_OR_RETURN(const v1::Face face, client.GetFace(request));
    if (!face.crop().empty() &&
        std::ranges::contains(conflict.faces, face.crop(), &v1::Input::image)) {
      return true;
    }
    while (projections.size() < conflict.faces.size()) {
      v1::ProjectRequest project;
      *project.mutable_input() = conflict.faces[projections.size()];
      if (project.input().has_weights()) {
        projections.push_back(project.input().weights());
        continue;
      }
      const absl::StatusOr<v1::ProjectResponse> response = client.Project(project);
      // A corrupt crop matches nothing, and is reported when it is enrolled.
      if (!response.ok() && !absl::IsInvalidArgument(response.status())) return response.status();
      projections.push_back(response.ok() ? response->weights() : v1::Weights());
    }
    return std::ranges::any_of(projections, [&](const v1::Weights& weights) {
      return AreSameWeights(weights, face.weights());
    });
  };

  v1::ListFacesRequest request;
  request.set_gallery(conflict.gallery);
  request.set_subject(candidate.subject());
  // The first face settles the usual case, a repeated import, in one call.
  FS_ASSIGN_OR_RETURN(bool found, is_shared(candidate.first_face_id()));
  for (bool has_more = candidate.face_count() > 1; has_more && !found;) {
    FS_ASSIGN_OR_RETURN(const v1::ListFacesResponse page, client.ListFaces(request));
    for (const v1::Face& face : page.faces()) {
      if (found || face.face_id() == candidate.first_face_id()) continue;
      FS_ASSIGN_OR_RETURN(found, is_shared(face.face_id()));
    }
    request.set_page_token(page.next_page_token());
    has_more = !page.next_page_token().empty();
  }
  return found;
}

absl::Status CompareFaces(const Client& client, NameConflict& conflict) {
  for (const v1::Subject* candidate : conflict.candidates) {
    FS_ASSIGN_OR_RETURN(const bool shares_face, SharesFace(client, conflict, *candidate));
    if (!shares_face) continue;
    conflict.match = candidate;
    break;
  }
  conflict.faces = {};
  return absl::OkStatus();
}

// Sets each conflict's `match`, holding a bounded number of the archive's faces at a time.
absl::Status FindMatches(const Client& client, const std::filesystem::path& archive,
                         const ArchiveContents& contents,
                         std::unordered_map<int64_t, NameConflict>& conflicts) {
  std::vector<NameConflict*> batch;
  size_t face_count = 0;
  const auto compare_batch = [&] {
    std::vector<absl::Status> statuses(batch.size());
    ParallelFor(
        batch.size(), [&](size_t i) { statuses[i] = CompareFaces(client, *batch[i]); },
        kMaxConcurrentComparisons);
    batch.clear();
    face_count = 0;
    for (const absl::Status& status : statuses) FS_RETURN_IF_ERROR(status);
    return absl::OkStatus();
  };
  FS_RETURN_IF_ERROR(ReadArchive(archive, [&](const v1::Record& record) {
    const auto entry =
        record.has_face() ? conflicts.find(record.face().subject()) : conflicts.end();
    if (entry == conflicts.end() || entry->second.match != nullptr) return absl::OkStatus();
    if (entry->second.faces.empty()) batch.push_back(&entry->second);
    entry->second.faces.push_back(MakeFaceInput(contents, record.face()));
    return ++face_count < kFacesPerComparisonBatch ? absl::OkStatus() : compare_batch();
  }));
  return compare_batch();
}

void JoinSubject(Session& session, const v1::Subject& target, v1::SubjectRecord& subject) {
  subject.set_name(target.subject());
  subject.set_learned(target.learned());
  TextMap& metadata = *subject.mutable_metadata()->mutable_entries();
  for (const auto& [key, value] : target.metadata()) {
    if (metadata.contains(key) && metadata.at(key) != value) {
      session.PrintNote(Cat("\"", target.subject(), "\" keeps ", key, "=", value,
                            "; the archive has ", key, "=", metadata.at(key), "."));
    }
    metadata.erase(key);
  }
}

}  // namespace

v1::Input MakeFaceInput(const ArchiveContents& contents, const v1::FaceRecord& face) {
  v1::Input input;
  if (face.crop().empty()) {
    input.mutable_weights()->set_model_id(contents.model.info().model_id());
    *input.mutable_weights()->mutable_values() = face.weights();
  } else {
    input.set_image(face.crop());
  }
  return input;
}

absl::Status ResolveNameConflicts(Session& session, const std::filesystem::path& archive,
                                  ArchiveContents& contents) {
  std::map<int64_t, SubjectsByName> existing;  // By the archive's gallery id.
  for (const auto& [id, gallery] : contents.galleries) {
    FS_ASSIGN_OR_RETURN(existing[id], ListSubjectsByName(session, gallery.name()));
  }
  if (std::ranges::all_of(existing, [](const auto& entry) { return entry.second.empty(); })) {
    return absl::OkStatus();
  }
  // A numbered name must not be one that another subject of the archive has.
  std::map<int64_t, std::unordered_set<std::string>> archive_names;
  for (const auto& [id, subject] : contents.subjects) {
    archive_names[subject.gallery()].insert(subject.name());
  }

  std::unordered_map<int64_t, NameConflict> conflicts;

  for (const auto& [id, subject] : contents.subjects) {
    const SubjectsByName& subjects = existing[subject.gallery()];
    if (!subjects.contains(subject.name())) continue;
    NameConflict& conflict = conflicts[id];
    conflict.gallery = contents.galleries.at(subject.gallery()).name();
    for (int number = 1; conflict.free_name.empty(); ++number) {
      const std::string name = MakeNumberedName(subject.name(), number);
      if (number > 1 && archive_names[subject.gallery()].contains(name)) continue;
      const auto candidate = subjects.find(name);
      if (candidate == subjects.end()) {
        conflict.free_name = name;
      } else {
        conflict.candidates.push_back(&candidate->second);
      }
    }
  }
  if (conflicts.empty()) return absl::OkStatus();
  FS_RETURN_IF_ERROR(FindMatches(session.client, archive, contents, conflicts));

  for (auto& [id, subject] : contents.subjects) {
    const auto entry = conflicts.find(id);
    if (entry == conflicts.end()) continue;
    const NameConflict& conflict = entry->second;
    const v1::Subject* target = conflict.match;
    // The name of a learned subject is only a serial number.
    const bool joins_by_name =
        session.args.merge_by_name || contents.faceless_subjects.contains(id);
    if (target == nullptr && joins_by_name && !subject.learned() &&
        !conflict.candidates[0]->learned()) {
      target = conflict.candidates[0];
    }
    if (target != nullptr) {
      JoinSubject(session, *target, subject);
      contents.joined_subjects.insert(id);
      continue;
    }
    session.PrintNote(
        Cat("\"", subject.name(), "\" is imported as \"", conflict.free_name,
            "\", since the subject of that name in gallery \"", conflict.gallery,
            "\" shares no face with them. If they are one person, run `facespace merge`."));
    subject.set_name(conflict.free_name);
  }
  return absl::OkStatus();
}

}  // namespace facespace
