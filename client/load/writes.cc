// The operations that write. Each changes only subjects, galleries, keys and models that it
// created.

#include <algorithm>

#include "client/load/operations.h"

namespace facespace {
namespace {

// Enrols the samples in turn, each time as a new subject.
class Enroller {
 public:
  Enroller(Scenario& scenario, std::string gallery)
      : scenario_(&scenario), gallery_(std::move(gallery)) {}

  v1::EnrollRequest Next() const {
    const std::vector<LoadSample>& inputs = scenario_->inputs();
    return MakeSampleEnrollRequest(gallery_, scenario_->GenerateName(),
                                   inputs[(*next_index_)++ % inputs.size()].input);
  }

  // Enrols, and then calls `method` on that subject. `complete` adds to the request.
  template <typename Request, typename Complete>
  Step EnrollThen(const char* method, const Complete& complete) const {
    return ChainStep<v1::EnrollResponse>(
        MakeStep("Enroll", Next()), [=, *this](const v1::EnrollResponse& enrolled) {
          auto request = MakeSubjectRequest<Request>(gallery_, enrolled.subject());
          complete(request, enrolled);
          return MakeStep(method, request);
        });
  }

  const std::string& gallery() const { return gallery_; }
  int batch() const { return scenario_->options().batch; }

 private:
  Scenario* scenario_;
  std::string gallery_;
  std::shared_ptr<std::atomic<size_t>> next_index_ = std::make_shared<std::atomic<size_t>>();
};

auto MakeEnrollingOperation(Step (*make)(const Enroller&)) {
  return [make](Scenario& scenario) -> absl::StatusOr<Workload> {
    FS_ASSIGN_OR_RETURN(const std::string gallery, scenario.GetOrCreateWriteGallery());
    return MakeGeneratedWorkload(
        [make, enroller = Enroller(scenario, gallery)] { return make(enroller); });
  };
}

Step EnrollOne(const Enroller& enroller) { return MakeStep("Enroll", enroller.Next()); }

Step EnrollMany(const Enroller& enroller) {
  v1::EnrollBatch batch;
  batch.set_all_or_nothing(true);
  while (batch.items_size() < enroller.batch()) *batch.add_items() = enroller.Next();
  return MakeStep("EnrollStream", batch);
}

Step Rename(const Enroller& enroller) {
  return enroller.EnrollThen<v1::UpdateSubjectRequest>(
      "UpdateSubject", [](auto& request, const v1::EnrollResponse& enrolled) {
        request.set_new_subject(enrolled.subject() + " renamed");
      });
}

Step Merge(const Enroller& enroller) {
  return ChainStep<v1::EnrollResponse>(
      EnrollOne(enroller), [enroller](const v1::EnrollResponse& first) {
        return enroller.EnrollThen<v1::MergeSubjectsRequest>(
            "MergeSubjects",
            [into = first.subject()](auto& request, const auto&) { request.set_into(into); });
      });
}

Step DeleteSubject(const Enroller& enroller) {
  return enroller.EnrollThen<v1::DeleteSubjectRequest>("DeleteSubject", [](auto&, const auto&) {});
}

Step DeleteFace(const Enroller& enroller) {
  return enroller.EnrollThen<v1::DeleteFaceRequest>(
      "DeleteFace", [](auto& request, const v1::EnrollResponse& enrolled) {
        request.set_face_id(enrolled.face_id());
      });
}

Step MoveFace(const Enroller& enroller) {
  return ChainStep<v1::EnrollResponse>(
      EnrollOne(enroller), [gallery = enroller.gallery()](const v1::EnrollResponse& enrolled) {
        v1::MoveFacesRequest request;
        request.set_gallery(gallery);
        request.add_face_ids(enrolled.face_id());
        request.set_into(enrolled.subject() + " moved");
        return MakeStep("MoveFaces", request);
      });
}

Step CreateSubject(const Enroller& enroller) {
  return MakeStep("CreateSubject", MakeSubjectRequest<v1::CreateSubjectRequest>(
                                       enroller.gallery(), enroller.Next().subject()));
}

Step UpdateGallery(const Enroller& enroller) {
  v1::UpdateGalleryRequest request;
  request.set_gallery(enroller.gallery());
  return MakeStep("UpdateGallery", request);
}

Workload CreateAndDeleteGallery(Scenario& scenario) {
  return MakeGeneratedWorkload([&scenario] {
    v1::CreateGalleryRequest creation;
    creation.set_gallery(scenario.GenerateName());
    v1::DeleteGalleryRequest deletion;
    deletion.set_gallery(creation.gallery());
    return ChainStep<v1::WriteResponse>(
        MakeStep("CreateGallery", creation),
        [deletion](const auto&) { return MakeStep("DeleteGallery", deletion); });
  });
}

Workload CreateAndRevokeKey(Scenario& scenario) {
  return MakeGeneratedWorkload([&scenario] {
    v1::CreateKeyRequest creation;
    creation.set_name(scenario.GenerateName());
    creation.set_role(v1::ROLE_RECOGNISE);
    return ChainStep<v1::CreateKeyResponse>(MakeStep("CreateKey", creation),
                                            [](const auto& created) {
                                              v1::RevokeKeyRequest revocation;
                                              revocation.set_key_id(created.key_id());
                                              return MakeStep("RevokeKey", revocation);
                                            });
  });
}

// The server validates the active model and changes nothing.
template <typename Request>
auto MakeActiveModelOperation(const char* method) {
  return [method](Scenario& scenario) -> absl::StatusOr<Workload> {
    FS_ASSIGN_OR_RETURN(const v1::GetStatusResponse status, scenario.client().GetStatus());
    Request request;
    request.set_model_id(status.model().model_id());
    return MakeRoundRobinWorkload({MakeStep(method, request)});
  };
}

absl::StatusOr<Workload> UploadModel(Scenario& scenario, bool then_delete) {
  const Client& client = scenario.client();
  v1::UploadModelRequest upload;
  upload.set_data(scenario.options().model_file);
  upload.set_last(true);
  if (upload.data().empty()) return Error(v1::INVALID_REQUEST, "it needs --model FILE");
  FS_ASSIGN_OR_RETURN(const v1::ListModelsResponse before, client.ListModels());
  v1::DeleteModelRequest deletion;
  FS_ASSIGN_OR_RETURN(*deletion.mutable_model_id(), client.UploadModel(upload.data()));
  if (std::ranges::contains(before.models(), deletion.model_id(), &v1::ModelInfo::model_id)) {
    return Error(v1::IN_USE, "the server has that model already; give one that may be deleted");
  }
  FS_RETURN_IF_ERROR(client.DeleteModel(deletion).status());
  scenario.AddCleanupAction([&client, deletion] {
    const absl::Status status = client.DeleteModel(deletion).status();
    return absl::IsNotFound(status) ? absl::OkStatus() : status;
  });
  const Step step = MakeStep("UploadModel", upload);
  if (!then_delete) return MakeRoundRobinWorkload({step});
  return MakeRoundRobinWorkload({ChainStep<v1::UploadModelResponse>(
      step, [deletion](const auto&) { return MakeStep("DeleteModel", deletion); })});
}

}  // namespace

Operations GetWriteOperations() {
  return {
      {"enroll", MakeEnrollingOperation(EnrollOne)},
      {"enroll-stream", MakeEnrollingOperation(EnrollMany)},
      {"update-subject", MakeEnrollingOperation(Rename)},
      {"merge-subjects", MakeEnrollingOperation(Merge)},
      {"delete-subject", MakeEnrollingOperation(DeleteSubject)},
      {"delete-face", MakeEnrollingOperation(DeleteFace)},
      {"move-faces", MakeEnrollingOperation(MoveFace)},
      {"create-subject", MakeEnrollingOperation(CreateSubject)},
      {"update-gallery", MakeEnrollingOperation(UpdateGallery)},
      {"create-gallery", CreateAndDeleteGallery},
      {"delete-gallery", CreateAndDeleteGallery},
      {"create-key", CreateAndRevokeKey},
      {"revoke-key", CreateAndRevokeKey},
      {"estimate-model", MakeActiveModelOperation<v1::EstimateModelRequest>("EstimateModel")},
      {"activate-model", MakeActiveModelOperation<v1::ActivateModelRequest>("ActivateModel")},
      {"upload-model", [](Scenario& scenario) { return UploadModel(scenario, false); }},
      {"delete-model", [](Scenario& scenario) { return UploadModel(scenario, true); }},
  };
}

}  // namespace facespace
