// Cluster.

#include <algorithm>
#include <atomic>
#include <iterator>
#include <limits>
#include <map>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "core/gallery/clustering.h"
#include "proto/api/wire.h"
#include "server/app/faces.h"
#include "server/app/handlers.h"
#include "server/app/learn.h"
#include "server/app/limits.h"
#include "server/app/probe.h"
#include "server/app/verdict.h"
#include "server/events/unknown_faces.h"

namespace facespace::app {
namespace {

// A group is looked up in the gallery by the vote of up to this many of its faces.
constexpr size_t kMaxVotingFaces = 5;
constexpr size_t kGroupsPerLookupShard = 64;

// Of a face's entry in a ClusterSession, and of its message in the response.
constexpr size_t kBytesPerClusteredFace = 256;

// The faces of a call so far. The memory is accounted for until the groups are returned.
struct ClusterSession {
  explicit ClusterSession(const Context& context)
      : model(context.snapshot->model),
        memory(context.services.working_memory, context.principal.key().id()) {}

  // Reserves for `count` more faces. Thread-safe.
  absl::Status Reserve(size_t count) {
    FS_RETURN_IF_ERROR(CheckLimit(reserved_count += count, kMaxClusteredFaces, "faces to cluster"));
    return memory.Grow(count *
                       (kBytesPerClusteredFace + model->matching().dimensions * sizeof(float) +
                        EstimateClusteringBytesPerFace(model->matching())));
  }

  struct Member {
    v1::ClusteredFace description;
    std::vector<float> weights;
    SubjectId subject = 0;  // Of a stored face.
  };

  std::shared_ptr<const Model> model;
  MemoryReservation memory;
  std::atomic<size_t> reserved_count = 0;
  int item_count = 0;
  std::vector<Member> members;
};

using ClusterMembers = std::vector<ClusterSession::Member>;

absl::StatusOr<ClusterMembers> ReadClusterItem(const Context& context, const v1::Input& input,
                                               int item, std::optional<float> max_face_distance) {
  FS_ASSIGN_OR_RETURN(std::vector<ProbeFace> probes, ReadProbes(context, input));
  ClusterMembers members;
  for (ProbeFace& probe : probes) {
    if (!IsFace(probe, max_face_distance)) continue;
    ClusterSession::Member& member = members.emplace_back();
    member.description.set_item(item);
    if (probe.face) *member.description.mutable_box() = ToProto(probe.face->box);
    member.weights = std::move(probe.projection.weights);
  }
  return members;
}

absl::Status AddItems(const Context& context, const v1::ClusterRequest& request,
                      ClusterSession& session, v1::ClusterResponse& response) {
  FS_RETURN_IF_ERROR(CheckLimit(request.items_size(), kMaxBatchItems, "items in a message"));
  FS_ASSIGN_OR_RETURN(const auto max_face_distance, ReadMaxFaceDistance(request));
  if (session.item_count > std::numeric_limits<int>::max() - request.items_size())
    return Error(v1::LIMIT_EXCEEDED, "the call has too many items");
  const int first_item =
      std::exchange(session.item_count, session.item_count + request.items_size());
  std::vector<absl::StatusOr<ClusterMembers>> results(request.items_size());
  std::vector<absl::Status> reservations(request.items_size());
  std::atomic<bool> is_full = false;
  FS_RETURN_IF_ERROR(context.parallel_for(results.size(), [&](size_t i) {
    if (is_full || !context.cancellation.Check().ok()) return;
    const int index = static_cast<int>(i);
    results[i] =
        ReadClusterItem(context, request.items(index), first_item + index, max_face_distance);
    if (results[i].ok()) reservations[i] = session.Reserve(results[i]->size());
    if (!reservations[i].ok()) is_full = true;
  }));
  FS_RETURN_IF_ERROR(context.cancellation.Check());
  for (const absl::Status& reservation : reservations) FS_RETURN_IF_ERROR(reservation);
  for (int item = first_item; absl::StatusOr<ClusterMembers>& result : results) {
    if (result.ok()) {
      std::ranges::move(*result, std::back_inserter(session.members));
    } else {
      v1::ClusterResponse::Failure& failure = *response.add_failures();
      failure.set_item(item);
      *failure.mutable_error() = ToItemError(result.status());
    }
    ++item;
  }
  return absl::OkStatus();
}

absl::Status AddLearnedFaces(const GalleryEntry& gallery, ClusterSession& session) {
  const Index& index = gallery.index->index();
  absl::Status status;
  gallery.subjects.ForEach(0, [&](SubjectId id, const SubjectEntry& subject) {
    if (!subject.learned) return true;
    status = session.Reserve(subject.faces.size());
    if (!status.ok()) return false;
    for (const FaceRow& face : index.GetFaces(id)) {
      ClusterSession::Member& member = session.members.emplace_back();
      member.description.set_face_id(face.face);
      member.weights.assign_range(index.Weights(face));
      member.subject = id;
    }
    return true;
  });
  return status;
}

absl::Status AddUnknownEvents(const Context& context, GalleryId gallery, ClusterSession& session) {
  FS_ASSIGN_OR_RETURN(std::vector<events::UnknownEventFace> faces,
                      events::ReadUnknownFaces(context.services.events, *context.snapshot, gallery,
                                               kMaxClusteredEvents, context.cancellation));
  FS_RETURN_IF_ERROR(session.Reserve(faces.size()));
  for (events::UnknownEventFace& face : faces) {
    ClusterSession::Member& member = session.members.emplace_back();
    member.description.set_event_id(face.event_id);
    *member.description.mutable_box() = std::move(face.box);
    member.weights = std::move(face.weights);
  }
  return absl::OkStatus();
}

// Returns the subject that has more than half of `votes`, or 0.
SubjectId FindMajority(std::span<const SubjectId> votes) {
  for (const SubjectId subject : votes) {
    if (2 * std::ranges::count(votes, subject) > std::ssize(votes)) return subject;
  }
  return 0;
}

// Returns the subject that each of `groups` matches, or 0. A false match would file one person's
// photos under another, so the rate is Verify's.
std::vector<SubjectId> LookUpGroups(const GalleryEntry& gallery, const ClusterMembers& members,
                                    std::span<const std::vector<int>> groups,
                                    bool includes_learned) {
  const Criteria criteria = RestrictToMembers(gallery, {.false_match_rate = kDefaultVerifyRate});
  std::vector<Probe> probes;
  for (const std::vector<int>& group : groups) {
    const size_t count = std::min(group.size(), kMaxVotingFaces);
    for (size_t i = 0; i < count; ++i)
      probes.push_back({members[group[i * group.size() / count]].weights, &criteria});
  }
  std::vector<SubjectId> votes(probes.size());
  std::vector<Decision> decisions(probes.size());
  if (gallery.index->subject_count() > gallery.learned_count)
    decisions = gallery.index->IdentifyBatch(probes);
  for (size_t i = 0; i < probes.size(); ++i) {
    if (const std::optional<Candidate>& match = decisions[i].match) {
      votes[i] = match->subject;
    } else if (includes_learned) {
      votes[i] = LookUpLearnedSubject(gallery, probes[i].weights,
                                      {.false_match_rate = kDefaultIdentifyRate})
                     .subject;
    }
  }
  std::vector<SubjectId> subjects;
  for (size_t first = 0; const std::vector<int>& group : groups) {
    const size_t count = std::min(group.size(), kMaxVotingFaces);
    subjects.push_back(FindMajority(std::span(votes).subspan(first, count)));
    first += count;
  }
  return subjects;
}

absl::Status DescribeGroups(const Context& context, const GalleryEntry& gallery,
                            const v1::ClusterRequest& request, ClusterMembers& members,
                            std::span<const std::vector<int>> groups,
                            v1::ClusterResponse& response) {
  std::vector<SubjectId> subjects(groups.size());
  const size_t shard_count = (groups.size() + kGroupsPerLookupShard - 1) / kGroupsPerLookupShard;
  FS_RETURN_IF_ERROR(context.parallel_for(shard_count, [&](size_t shard) {
    if (!context.cancellation.Check().ok()) return;
    const size_t first = shard * kGroupsPerLookupShard;
    const auto part = groups.subspan(first, std::min(groups.size() - first, kGroupsPerLookupShard));
    std::ranges::copy(LookUpGroups(gallery, members, part, !request.include_learned()),
                      &subjects[first]);
  }));
  FS_RETURN_IF_ERROR(context.cancellation.Check());

  for (size_t i = 0; i < groups.size(); ++i) {
    v1::FaceGroup& group = *response.add_groups();
    if (const SubjectEntry* const subject = gallery.subjects.Find(subjects[i])) {
      *(subject->learned ? group.mutable_learned_as() : group.mutable_subject()) = subject->name;
    }
    for (const int index : groups[i]) {
      v1::ClusteredFace& face = *group.add_faces() = std::move(members[index].description);
      face.set_cluster(response.groups_size());
      if (face.has_face_id()) face.set_subject(gallery.subjects.Find(members[index].subject)->name);
    }
    const size_t bytes = group.ByteSizeLong();
    FS_RETURN_IF_ERROR(
        context.response_budget.Reserve(bytes, bytes + groups[i].size() * kBytesPerClusteredFace));
  }
  return absl::OkStatus();
}

absl::Status AddSources(const Context& context, v1::ClusterResponse& response) {
  std::map<FaceId, v1::ClusteredFace*> faces;
  for (v1::FaceGroup& group : *response.mutable_groups()) {
    for (v1::ClusteredFace& face : *group.mutable_faces()) {
      if (face.has_face_id()) faces[face.face_id()] = &face;
    }
  }
  // Each read is short, so that it delays no erasure.
  for (auto next = faces.begin(); next != faces.end();) {
    std::vector<FaceId> ids;
    for (; next != faces.end() && ids.size() < kMaxPageSize; ++next) ids.push_back(next->first);
    size_t bytes = 0;
    FS_RETURN_IF_ERROR(context.services.state.store().Read([&](Connection& store) {
      for (const auto& [id, origin] : store.ReadOrigins(ids)) {
        DescribeOrigin(origin, *faces[id]);
        bytes += origin.ByteSizeLong();
      }
    }));
    FS_RETURN_IF_ERROR(context.response_budget.Reserve(bytes, bytes));
  }
  return absl::OkStatus();
}

absl::Status FinishClustering(const Context& context, GalleryId gallery_id,
                              const v1::ClusterRequest& request, ClusterSession& session,
                              v1::ClusterResponse& response) {
  const GalleryEntry& gallery = *context.snapshot->galleries.Find(gallery_id);
  if (request.include_learned()) FS_RETURN_IF_ERROR(AddLearnedFaces(gallery, session));
  if (request.include_events()) FS_RETURN_IF_ERROR(AddUnknownEvents(context, gallery_id, session));
  std::vector<UnlabelledFace> faces;
  faces.reserve(session.members.size());
  for (const ClusterSession::Member& member : session.members)
    faces.push_back({member.weights, member.subject});
  FS_ASSIGN_OR_RETURN(
      std::vector<std::vector<int>> groups,
      ClusterFaces(gallery.index->decider(), faces,
                   {.cancellation = context.cancellation, .parallel_for = context.parallel_for}));
  response.set_group_count(static_cast<int32_t>(groups.size()));
  if (request.max_groups() > 0)
    groups.resize(std::min<size_t>(groups.size(), request.max_groups()));
  FS_RETURN_IF_ERROR(DescribeGroups(context, gallery, request, session.members, groups, response));
  return request.include_sources() ? AddSources(context, response) : absl::OkStatus();
}

absl::StatusOr<v1::ClusterResponse> ReceiveClusterMessage(const Context& context,
                                                          const v1::ClusterRequest& request,
                                                          std::optional<ClusterSession>& session) {
  const Snapshot& snapshot = *context.snapshot;
  FS_ASSIGN_OR_RETURN(const GalleryId gallery,
                      FindGallery(snapshot, context.principal, request.gallery()));
  if (request.max_groups() < 0)
    return Error(v1::INVALID_REQUEST, "max_groups must not be negative");
  ClusterSession& current = session ? *session : session.emplace(context);
  if (current.model->id() != snapshot.model->id()) {
    return Error(v1::MODEL_MISMATCH, "the model changed during the call, to ",
                 snapshot.model->id());
  }
  v1::ClusterResponse response;
  response.set_model_id(snapshot.model->id());
  response.set_revision(snapshot.head.revision());
  FS_RETURN_IF_ERROR(AddItems(context, request, current, response));
  if (!request.more())
    FS_RETURN_IF_ERROR(FinishClustering(context, gallery, request, current, response));
  response.set_face_count(static_cast<int32_t>(current.members.size()));
  if (!request.more()) session.reset();
  return response;
}

}  // namespace

StatefulHandler<v1::ClusterRequest, v1::ClusterResponse> MakeClusterHandler() {
  return [session = std::make_shared<std::optional<ClusterSession>>()](
             const Context& context, const v1::ClusterRequest& request) {
    return ReceiveClusterMessage(context, request, *session);
  };
}

}  // namespace facespace::app
