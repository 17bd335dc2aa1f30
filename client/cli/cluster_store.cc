#include "client/cli/cluster_store.h"

#include <algorithm>
#include <map>
#include <set>

#include "absl/strings/numbers.h"
#include "absl/strings/strip.h"
#include "client/cli/images.h"

namespace facespace {
namespace {

constexpr char kGroupPrefix[] = "Group ";

std::filesystem::path NormalizePath(const std::string& path) {
  return (std::filesystem::current_path() / path).lexically_normal();
}

// Returns the index of the group that the GROUP of a --name selects.
absl::StatusOr<int> SelectGroup(const Arguments& args, const Clustering& clustering,
                                const std::string& selector) {
  const auto& groups = clustering.response.groups();
  std::set<int> selected;
  const std::filesystem::path path = NormalizePath(selector);
  for (int i = 0; i < groups.size(); ++i) {
    for (const v1::ClusteredFace& face : groups[i].faces()) {
      if (NormalizePath(clustering.GetLabel(face)) == path ||
          (face.has_subject() && face.subject() == selector)) {
        selected.insert(i);
      }
    }
  }
  if (int number = 0; selected.empty() && absl::SimpleAtoi(selector, &number)) {
    if (args.include_stored) {
      return Error(v1::INVALID_REQUEST, "--name ", selector,
                   ": with --stored, numbers change as faces arrive; give one of the group's "
                   "subjects, sources or events");
    }
    if (number >= 1 && number <= groups.size()) selected.insert(number - 1);
  }
  if (selected.size() == 1) return *selected.begin();
  return Error(v1::INVALID_REQUEST, "--name: \"", selector, "\" selects ", selected.size(),
               " groups; give a group's number, or an image that shows only that person");
}

// The names by group index.
absl::StatusOr<std::map<int, std::string>> ResolveGroupNames(const Arguments& args,
                                                             const Clustering& clustering) {
  TextMap entries;
  FS_RETURN_IF_ERROR(ParseEntries(args.entries, entries));
  std::map<int, std::string> names;
  for (const auto& [selector, name] : entries) {
    FS_ASSIGN_OR_RETURN(const int group, SelectGroup(args, clustering, selector));
    if (const std::string& other = names.try_emplace(group, name).first->second; other != name) {
      return Error(v1::INVALID_REQUEST, "--name: \"", other, "\" and \"", name,
                   "\" are both for group ", group + 1);
    }
  }
  return names;
}

// Gives `name` to what the gallery already holds of `group`.
absl::Status NameStoredFaces(Session& session, const std::string& name, v1::FaceGroup& group) {
  if (group.has_learned_as()) {
    v1::UpdateSubjectRequest rename;
    rename.set_gallery(session.args.gallery);
    rename.set_subject(group.learned_as());
    rename.set_new_subject(name);
    rename.set_merge(true);
    // Two groups may have matched one learned subject.
    absl::Status status = session.client.UpdateSubject(rename).status();
    if (!status.ok() && GetErrorReason(status) != v1::SUBJECT_NOT_FOUND) return status;
  }
  v1::MoveFacesRequest move;
  move.set_gallery(session.args.gallery);
  move.set_into(name);
  v1::NameEventsRequest events;
  events.set_gallery(session.args.gallery);
  events.set_subject(name);
  for (const v1::ClusteredFace& face : group.faces()) {
    if (face.has_face_id()) move.add_face_ids(face.face_id());
    if (face.has_event_id()) events.add_event_ids(face.event_id());
  }
  if (!move.face_ids().empty()) FS_RETURN_IF_ERROR(session.client.MoveFaces(move).status());
  if (!events.event_ids().empty()) FS_RETURN_IF_ERROR(session.client.NameEvents(events).status());
  group.clear_learned_as();
  group.set_subject(name);
  return absl::OkStatus();
}

absl::StatusOr<int64_t> FindLastGroupNumber(Session& session) {
  v1::ListSubjectsRequest request;
  request.set_gallery(session.args.gallery);
  request.set_search(kGroupPrefix);
  int64_t last_number = 0;
  FS_RETURN_IF_ERROR(
      session.ForEachPage(session.client.ListSubjects, request, [&](const auto& page) {
        for (const v1::Subject& subject : page.subjects()) {
          if (int number = 0;
              absl::SimpleAtoi(absl::StripPrefix(subject.subject(), kGroupPrefix), &number))
            last_number = std::max<int64_t>(last_number, number);
        }
      }));
  return last_number;
}

// Enrols faces from their files again, by their boxes.
class GroupEnroller {
 public:
  GroupEnroller(Session& session, const Clustering& clustering, size_t face_count)
      : session_(session),
        clustering_(clustering),
        batcher_(session, face_count, kImagesPerBatch,
                 MakeBatchSender<v1::EnrollRequest, v1::EnrollResponse>(session.client.EnrollBatch),
                 [this](const std::string&, const v1::EnrollResponse& response) {
                   subjects_.insert(response.subject());
                   if (!response.duplicate()) ++added_count_;
                 }) {}

  absl::Status Add(const v1::ClusteredFace& face, const std::string& subject, v1::EnrollMode mode) {
    const Arguments& args = session_.args;
    v1::EnrollRequest request;
    request.set_gallery(args.gallery);
    request.set_subject(subject);
    request.set_mode(mode);
    if (args.max_face_distance) request.set_max_face_distance(*args.max_face_distance);
    if (mode == v1::ENROLL_MODE_NEW_SUBJECT) {
      request.set_learned(true);
      request.set_expire_time(0);  // The retention of learned subjects is meant for visitors.
    }
    const std::string& image = clustering_.images[face.item()];
    absl::StatusOr<v1::EnrollRequest> item = WithImage(args, std::move(request), image);
    if (item.ok() && args.box.empty() && args.eyes.empty())
      *item->mutable_input()->mutable_box() = face.box();
    return batcher_.Add(image, std::move(item));
  }

  absl::Status Flush() { return batcher_.Flush(); }

  // Whether a face that has been flushed was enrolled under `subject`.
  bool HasEnrolled(const std::string& subject) const { return subjects_.contains(subject); }
  size_t added_count() const { return added_count_; }

 private:
  Session& session_;
  const Clustering& clustering_;
  Batcher<v1::EnrollRequest, v1::EnrollResponse> batcher_;
  std::set<std::string> subjects_;
  size_t added_count_ = 0;
};

// A group without a subject gets a learned one, which its first face creates. Its other faces
// follow only then, since a concurrent run may have taken the name.
absl::Status EnrollGroups(Session& session, const Clustering& clustering,
                          const std::vector<v1::FaceGroup*>& groups) {
  size_t face_count = 0;
  for (const v1::FaceGroup* group : groups)
    face_count += std::ranges::count_if(group->faces(), &v1::ClusteredFace::has_item);
  if (face_count == 0) return absl::OkStatus();
  GroupEnroller enroller(session, clustering, face_count);
  FS_ASSIGN_OR_RETURN(int64_t last_number, FindLastGroupNumber(session));
  std::set<const v1::FaceGroup*> new_groups;
  for (v1::FaceGroup* group : groups) {
    if (group->has_subject() || group->has_learned_as()) continue;
    group->set_learned_as(Cat(kGroupPrefix, ++last_number));
    new_groups.insert(group);
    FS_RETURN_IF_ERROR(
        enroller.Add(group->faces(0), group->learned_as(), v1::ENROLL_MODE_NEW_SUBJECT));
  }
  FS_RETURN_IF_ERROR(enroller.Flush());
  for (v1::FaceGroup* group : groups) {
    const bool is_new = new_groups.contains(group);
    if (is_new && !enroller.HasEnrolled(group->learned_as())) {
      session.PrintNote(Cat("Group ", group->faces(0).cluster(),
                            " was not stored, since its first face failed."));
      group->clear_learned_as();
      continue;
    }
    for (int i = is_new ? 1 : 0; i < group->faces_size() && group->faces(i).has_item(); ++i) {
      FS_RETURN_IF_ERROR(group->has_subject() ? enroller.Add(group->faces(i), group->subject(),
                                                             v1::ENROLL_MODE_UNSPECIFIED)
                                              : enroller.Add(group->faces(i), group->learned_as(),
                                                             v1::ENROLL_MODE_EXISTING_SUBJECT));
    }
  }
  FS_RETURN_IF_ERROR(enroller.Flush());
  session.PrintNote(Cat("Enrolled ", FormatCount(enroller.added_count(), "new face"), "."));
  return absl::OkStatus();
}

}  // namespace

std::string Clustering::GetLabel(const v1::ClusteredFace& face) const {
  if (face.has_item()) return images[face.item()];
  if (face.has_source()) return face.source();
  return face.has_face_id() ? Cat("face ", face.face_id()) : Cat("event ", face.event_id());
}

absl::Status CheckGroupNames(const Arguments& args, const std::vector<std::string>& images) {
  TextMap names;
  FS_RETURN_IF_ERROR(ParseEntries(args.entries, names));
  if (names.size() < args.entries.size())
    return Error(v1::INVALID_REQUEST, "--name has a GROUP twice");
  for (const auto& [selector, name] : names) {
    if (name.empty()) return Error(v1::INVALID_REQUEST, "--name ", selector, "= has no NAME");
    if (int number = 0; args.include_stored || absl::SimpleAtoi(selector, &number)) continue;
    if (!std::ranges::contains(images, NormalizePath(selector), NormalizePath)) {
      return Error(v1::INVALID_REQUEST, "--name: \"", selector,
                   "\" is neither a group's number nor one of the images");
    }
  }
  return absl::OkStatus();
}

absl::Status StoreGroups(Session& session, Clustering& clustering) {
  FS_ASSIGN_OR_RETURN(const auto names, ResolveGroupNames(session.args, clustering));
  auto& groups = *clustering.response.mutable_groups();
  std::map<std::string, std::string> renamed;  // By learned subject.
  for (const auto& [index, name] : names) {
    if (groups[index].has_learned_as()) renamed.try_emplace(groups[index].learned_as(), name);
    FS_RETURN_IF_ERROR(NameStoredFaces(session, name, groups[index]));
  }
  std::vector<v1::FaceGroup*> enrolled;
  for (int i = 0; i < groups.size(); ++i) {
    if (const auto entry = renamed.find(groups[i].learned_as()); entry != renamed.end()) {
      groups[i].clear_learned_as();
      groups[i].set_subject(entry->second);
    }
    if (session.args.enroll_groups || names.contains(i)) enrolled.push_back(&groups[i]);
  }
  return EnrollGroups(session, clustering, enrolled);
}

}  // namespace facespace
