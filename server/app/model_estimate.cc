#include "server/app/model_estimate.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <map>
#include <optional>
#include <random>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "core/gallery/gallery.h"
#include "core/locate/crop.h"
#include "proto/errors.h"
#include "server/app/verdict.h"

namespace facespace {
namespace {

constexpr size_t kMaxProbedSubjects = 200;
constexpr size_t kMaxDistractorSubjects = 200;
constexpr size_t kMaxSampledFacesPerSubject = 4;  // With the probe.
constexpr size_t kSampledFacesPerRead = 64;
constexpr int kProbesPerToleratedLoss = 20;

struct SampledFace {
  GalleryId gallery = 0;
  SubjectId subject = 0;
  FaceId id = 0;
  bool is_probe = false;
  // Both stay empty if the face is deleted before it is read.
  std::vector<float> active_weights{};
  std::vector<float> proposed_weights{};
};

// Subjects with several faces give a probe, and those with one are distractors.
std::vector<SampledFace> SampleStoredFaces(const Snapshot& snapshot) {
  using SubjectKey = std::pair<GalleryId, SubjectId>;
  std::vector<SubjectKey> probed;
  std::vector<SubjectKey> distractors;
  snapshot.galleries.ForEach(0, [&](GalleryId gallery, const GalleryEntry& entry) {
    entry.subjects.ForEach(0, [&](SubjectId id, const SubjectEntry& subject) {
      if (!subject.learned) {
        (subject.faces.size() > 1 ? probed : distractors).emplace_back(gallery, id);
      }
      return true;
    });
    return true;
  });
  if (probed.empty()) return {};

  std::mt19937 generator(probed.size());  // The same store gives the same estimate.
  std::vector<SubjectKey> sample;
  std::ranges::sample(probed, std::back_inserter(sample), kMaxProbedSubjects, generator);
  std::ranges::sample(distractors, std::back_inserter(sample), kMaxDistractorSubjects, generator);
  std::vector<SampledFace> faces;
  for (const auto& [gallery, subject] : sample) {
    const auto& all = snapshot.FindSubject(gallery, subject)->faces;
    const size_t count = std::min(all.size(), kMaxSampledFacesPerSubject);
    for (const FaceEntry& face : std::span(all).last(count)) {
      faces.push_back({gallery, subject, face.id, count > 1 && &face == &all.back()});
    }
  }
  return faces;
}

absl::Status ProjectSampledFaces(const Context& context, const Model& proposed,
                                 std::span<SampledFace> faces) {
  std::vector<std::optional<v1::FaceRecord>> records;
  FS_RETURN_IF_ERROR(context.services.state.store().Read([&](Connection& store) {
    records.clear();
    for (const SampledFace& face : faces) {
      records.push_back(store.ReadFace(face.id, context.snapshot->head.active_model()));
    }
  }));
  std::vector<absl::Status> statuses(faces.size());
  const auto project = [&](size_t i) -> absl::Status {
    if (!records[i]) return absl::OkStatus();
    const auto& stored = records[i]->weights();
    if (stored.size() != context.snapshot->model->matching().dimensions) {
      return Error(v1::IN_USE, "the active model changed during the estimate; try again");
    }
    FS_ASSIGN_OR_RETURN(const Crop crop, ParseCrop(records[i]->crop()));
    faces[i].active_weights.assign(stored.begin(), stored.end());
    faces[i].proposed_weights = proposed.Project(crop).weights;
    return absl::OkStatus();
  };
  FS_RETURN_IF_ERROR(
      context.parallel_for(faces.size(), [&](size_t i) { statuses[i] = project(i); }));
  for (const absl::Status& status : statuses) FS_RETURN_IF_ERROR(status);
  return absl::OkStatus();
}

v1::EstimateModelResponse::Result IdentifySampledProbes(const std::shared_ptr<const Model>& model,
                                                        std::span<const SampledFace> faces,
                                                        std::vector<float> SampledFace::* weights) {
  std::map<GalleryId, GalleryWriter> writers;
  for (const SampledFace& face : faces) {
    GalleryWriter& writer = writers.try_emplace(face.gallery, model).first->second;
    if (!face.is_probe) writer.Add(face.subject, face.id, face.*weights);
  }
  v1::EstimateModelResponse::Result result;
  result.set_model_id(model->id());
  for (const SampledFace& face : faces) {
    if (!face.is_probe) continue;
    const Decision decision =
        writers.at(face.gallery)
            .Publish()
            ->Identify(face.*weights, {.false_match_rate = kDefaultIdentifyRate});
    if (!decision.match) continue;
    if (decision.match->subject == face.subject) {
      result.set_named_count(result.named_count() + 1);
    } else {
      result.set_misnamed_count(result.misnamed_count() + 1);
    }
  }
  return result;
}

}  // namespace

absl::StatusOr<v1::EstimateModelResponse> CompareWithActiveModel(
    const Context& context, const std::shared_ptr<const Model>& proposed) {
  std::vector<SampledFace> faces = SampleStoredFaces(*context.snapshot);
  for (size_t first = 0; first < faces.size(); first += kSampledFacesPerRead) {
    FS_RETURN_IF_ERROR(context.cancellation.Check());
    const size_t count = std::min(kSampledFacesPerRead, faces.size() - first);
    FS_RETURN_IF_ERROR(
        ProjectSampledFaces(context, *proposed, std::span(faces).subspan(first, count)));
  }
  std::erase_if(faces, [](const SampledFace& face) { return face.active_weights.empty(); });

  v1::EstimateModelResponse response;
  response.set_probe_count(
      static_cast<int32_t>(std::ranges::count_if(faces, &SampledFace::is_probe)));
  const auto& before = *response.mutable_active() =
      IdentifySampledProbes(context.snapshot->model, faces, &SampledFace::active_weights);
  const auto& after = *response.mutable_proposed() =
      IdentifySampledProbes(proposed, faces, &SampledFace::proposed_weights);
  const int loss = std::max(before.named_count() - after.named_count(),
                            after.misnamed_count() - before.misnamed_count());
  response.set_is_worse(loss * kProbesPerToleratedLoss > response.probe_count());
  return response;
}

}  // namespace facespace
