// The read-only operations.

#include "client/load/operations.h"

namespace facespace {
namespace {

// Sends each request once, and records its response as the expected one. A request that fails stays
// in the workload.
template <typename Request>
absl::StatusOr<Workload> MakeCheckedWorkload(const Scenario& scenario, const std::string& method,
                                             const std::vector<Request>& requests) {
  std::vector<Step> steps;
  for (const Request& request : requests) {
    Step& step = steps.emplace_back(MakeStep(method, request));
    const std::unique_ptr<google::protobuf::Message> response(step.response_type->New());
    absl::Status status = scenario.client().link().Call(method, request, *response);
    if (status.ok()) {
      const std::string bytes = response->SerializeAsString();
      if (CheckResponse(step, bytes).ok()) step.expected = bytes;
    } else if (!absl::IsInvalidArgument(status) && GetErrorReason(status) != v1::IMAGE_TOO_LARGE &&
               GetErrorReason(status) != v1::SUBJECT_NOT_FOUND) {
      return status;  // The error is not specific to this image.
    }
  }
  return MakeRoundRobinWorkload(std::move(steps));
}

template <typename Request>
std::vector<Request> MakeRequestPerSample(const std::vector<LoadSample>& samples,
                                          const Request& base) {
  std::vector<Request> requests(samples.size(), base);
  for (size_t i = 0; i < samples.size(); ++i) *requests[i].mutable_input() = samples[i].input;
  return requests;
}

template <typename Request>
Request MakeGalleryRequest(const Scenario& scenario) {
  Request request;
  if constexpr (requires { request.gallery(); }) request.set_gallery(scenario.options().gallery);
  return request;
}

template <typename Request>
auto MakeImageOperation(const char* method) {
  return [method](Scenario& scenario) {
    return MakeCheckedWorkload(
        scenario, method,
        MakeRequestPerSample(scenario.images(), MakeGalleryRequest<Request>(scenario)));
  };
}

// For a call whose response changes over time.
template <typename Request>
auto MakeUncheckedOperation(const char* method) {
  return [method](Scenario& scenario) {
    return MakeRoundRobinWorkload({MakeStep(method, MakeGalleryRequest<Request>(scenario))});
  };
}

std::vector<v1::IdentifyRequest> MakeIdentifyRequests(const Scenario& scenario) {
  auto base = MakeGalleryRequest<v1::IdentifyRequest>(scenario);
  base.set_top_k(scenario.options().top_k);
  return MakeRequestPerSample(scenario.inputs(), base);
}

absl::StatusOr<Workload> MakeIdentifyBatchWorkload(Scenario& scenario) {
  const std::vector<v1::IdentifyRequest> items = MakeIdentifyRequests(scenario);
  const size_t size = scenario.options().batch;
  std::vector<v1::IdentifyBatch> batches((items.size() + size - 1) / size);
  for (size_t i = 0; i < batches.size() * size; ++i) {
    *batches[i / size].add_items() = items[i % items.size()];
  }
  return MakeCheckedWorkload(scenario, "IdentifyStream", batches);
}

absl::StatusOr<Workload> MakeClusterWorkload(Scenario& scenario) {
  auto request = MakeGalleryRequest<v1::ClusterRequest>(scenario);
  const std::vector<LoadSample>& inputs = scenario.inputs();
  while (request.items_size() < scenario.options().batch) {
    const size_t index = request.items_size() % inputs.size();
    *request.add_items() = inputs[index].input;
  }
  return MakeCheckedWorkload(scenario, "Cluster", std::vector{request});
}

// Only the first page.
absl::StatusOr<std::vector<std::string>> ListEnrolledSubjects(const Scenario& scenario) {
  v1::ListSubjectsRequest request;
  request.set_gallery(scenario.options().gallery);
  FS_ASSIGN_OR_RETURN(const v1::ListSubjectsResponse page, scenario.client().ListSubjects(request));
  std::vector<std::string> names;
  for (const v1::Subject& subject : page.subjects()) names.push_back(subject.subject());
  if (names.empty()) return Error(v1::SUBJECT_NOT_FOUND, "the gallery is empty; see --fill");
  return names;
}

// Verifies each image against its label if that is enrolled, and otherwise against an enrolled
// subject.
absl::StatusOr<Workload> MakeVerifyWorkload(Scenario& scenario) {
  const std::string& gallery = scenario.options().gallery;
  const absl::StatusOr<std::vector<std::string>> enrolled = ListEnrolledSubjects(scenario);
  // A recognise key may not list subjects.
  if (GetErrorReason(enrolled.status()) != v1::ROLE_TOO_LOW) FS_RETURN_IF_ERROR(enrolled.status());
  std::vector<v1::VerifyRequest> requests;
  for (const auto& [label, input] : scenario.inputs()) {
    const bool use_label =
        !enrolled.ok() || scenario.client()
                              .GetSubject(MakeSubjectRequest<v1::GetSubjectRequest>(gallery, label))
                              .ok();
    requests.push_back(MakeSubjectRequest<v1::VerifyRequest>(
        gallery, use_label ? label : (*enrolled)[requests.size() % enrolled->size()]));
    *requests.back().mutable_input() = input;
  }
  return MakeCheckedWorkload(scenario, "Verify", requests);
}

absl::StatusOr<Workload> MakeCompareWorkload(Scenario& scenario) {
  const std::vector<LoadSample>& inputs = scenario.inputs();
  std::vector<v1::CompareRequest> requests(inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    *requests[i].mutable_first() = inputs[i].input;
    *requests[i].mutable_second() = inputs[(i + 1) % inputs.size()].input;
  }
  return MakeCheckedWorkload(scenario, "Compare", requests);
}

// Each stream shows one image in all its frames.
Workload MakeTrackWorkload(Scenario& scenario) {
  const auto base = MakeGalleryRequest<v1::TrackRequest>(scenario);
  return [frames = size_t(scenario.options().batch), first_frame = [&] {
    std::vector<Step> steps;
    for (const auto& request : MakeRequestPerSample(scenario.images(), base)) {
      steps.push_back(MakeStep("Track", request));
    }
    return MakeRoundRobinWorkload(std::move(steps));
  }()] {
    auto step = std::make_shared<Step>(*first_frame());
    step->requests.resize(frames, std::string(step->requests[0]));
    return step;
  };
}

// A session takes one frame at a time, so this suits a concurrency well below kSessionCount.
Workload MakeTrackFrameWorkload(Scenario& scenario) {
  constexpr size_t kSessionCount = 16;
  auto requests =
      MakeRequestPerSample(scenario.images(), MakeGalleryRequest<v1::TrackFrameRequest>(scenario));
  std::vector<Step> steps;
  for (size_t i = 0; i < kSessionCount; ++i) {
    v1::TrackFrameRequest& request = requests[i % requests.size()];
    request.set_session(Cat("load ", i));
    steps.push_back(MakeStep("TrackFrame", request));
  }
  return MakeRoundRobinWorkload(std::move(steps));
}

template <typename Request>
auto MakeSubjectOperation(const char* method) {
  return [method](Scenario& scenario) -> absl::StatusOr<Workload> {
    const std::string& gallery = scenario.options().gallery;
    FS_ASSIGN_OR_RETURN(const std::vector<std::string> names, ListEnrolledSubjects(scenario));
    std::vector<Request> requests;
    for (const std::string& name : names) {
      requests.push_back(MakeSubjectRequest<Request>(gallery, name));
      if constexpr (std::is_same_v<Request, v1::GetFaceRequest>) {
        FS_ASSIGN_OR_RETURN(
            const v1::ListFacesResponse page,
            scenario.client().ListFaces(MakeSubjectRequest<v1::ListFacesRequest>(gallery, name)));
        if (page.faces_size() > 0) requests.back().set_face_id(page.faces(0).face_id());
      }
    }
    return MakeCheckedWorkload(scenario, method, requests);
  };
}

}  // namespace

Operations GetReadOperations() {
  return {
      {"identify",
       [](Scenario& scenario) {
         return MakeCheckedWorkload(scenario, "Identify", MakeIdentifyRequests(scenario));
       }},
      {"identify-stream", MakeIdentifyBatchWorkload},
      {"verify", MakeVerifyWorkload},
      {"compare", MakeCompareWorkload},
      {"track", MakeTrackWorkload},
      {"track-frame", MakeTrackFrameWorkload},
      {"face-score", MakeImageOperation<v1::FaceScoreRequest>("FaceScore")},
      {"detect", MakeImageOperation<v1::DetectRequest>("Detect")},
      {"project", MakeImageOperation<v1::ProjectRequest>("Project")},
      {"reconstruct", MakeImageOperation<v1::ReconstructRequest>("Reconstruct")},
      {"explain", MakeImageOperation<v1::ExplainRequest>("Explain")},
      {"preview", MakeImageOperation<v1::PreviewRequest>("Preview")},
      {"search-faces", MakeImageOperation<v1::SearchFacesRequest>("SearchFaces")},
      {"cluster", MakeClusterWorkload},
      {"review-gallery", MakeUncheckedOperation<v1::ReviewGalleryRequest>("ReviewGallery")},
      {"describe-model", MakeUncheckedOperation<v1::DescribeModelRequest>("DescribeModel")},
      {"get-activity", MakeUncheckedOperation<v1::GetActivityRequest>("GetActivity")},
      {"get-subject", MakeSubjectOperation<v1::GetSubjectRequest>("GetSubject")},
      {"list-faces", MakeSubjectOperation<v1::ListFacesRequest>("ListFaces")},
      {"get-face", MakeSubjectOperation<v1::GetFaceRequest>("GetFace")},
      {"list-subjects", MakeUncheckedOperation<v1::ListSubjectsRequest>("ListSubjects")},
      {"list-galleries", MakeUncheckedOperation<v1::ListGalleriesRequest>("ListGalleries")},
      {"list-models", MakeUncheckedOperation<v1::ListModelsRequest>("ListModels")},
      {"list-keys", MakeUncheckedOperation<v1::ListKeysRequest>("ListKeys")},
      {"list-audit", MakeUncheckedOperation<v1::ListAuditRequest>("ListAudit")},
      {"get-status", MakeUncheckedOperation<v1::GetStatusRequest>("GetStatus")},
      {"get-metrics", MakeUncheckedOperation<v1::GetMetricsRequest>("GetMetrics")},
      {"backup", MakeUncheckedOperation<v1::BackupRequest>("Backup")},
      {"export", MakeUncheckedOperation<v1::ExportRequest>("Export")},
      {"health", [](Scenario&) { return MakeRoundRobinWorkload({MakeHealthStep()}); }},
  };
}

}  // namespace facespace
