// Describing, storing, activating and deleting models.

#include "absl/cleanup/cleanup.h"
#include "core/image/codec.h"
#include "core/stock/named_models.h"
#include "proto/errors.h"
#include "proto/limits.h"
#include "server/app/handlers.h"
#include "server/app/idempotency.h"
#include "server/app/limits.h"
#include "server/app/model_estimate.h"
#include "server/app/names.h"
#include "server/state/activation.h"
#include "server/telemetry/log.h"

namespace facespace::app {
namespace {

// Loading a model holds its file, the parsed message, and two forms of its weights at once.
constexpr size_t kModelCopies = 4;

absl::StatusOr<int64_t> FindStoredModel(const Snapshot& snapshot, const std::string& model_id) {
  if (const int64_t stored = snapshot.FindModel(model_id); stored != 0) return stored;
  return Error(v1::MODEL_NOT_FOUND, "the store has no model with that id");
}

// Returns the file of the model that `request` carries or names.
template <typename Request>
absl::StatusOr<std::string> ReadModelFile(const Context& context, const Request& request) {
  if (request.has_model()) return request.model();
  if (IsModelName(request.model_id())) return ReadModelBytes(request.model_id());
  FS_ASSIGN_OR_RETURN(const int64_t stored, FindStoredModel(*context.snapshot, request.model_id()));
  std::string file;
  FS_RETURN_IF_ERROR(context.services.state.store().Read(
      [&](Connection& store) { file = store.ReadModelFile(stored); }));
  return file;
}

// Returns the ModelRecord.id.
absl::StatusOr<int64_t> StoreModel(const Context& context, const Model& model,
                                   std::string_view file) {
  int64_t stored = 0;
  FS_RETURN_IF_ERROR(context.services.state.Run([&](Transaction& transaction) {
    stored = transaction.Add(model, file);
    transaction.SetActor(context.principal.key().id(), "UploadModel");
    if (transaction.change_count() > 0) transaction.Audit(0, 0, stored);
    return absl::OkStatus();
  }));
  return stored;
}

struct ModelUpload {
  std::string file;
  std::optional<MemoryReservation> memory;
};

absl::StatusOr<v1::UploadModelResponse> ReceiveModelPart(const Context& context,
                                                         const v1::UploadModelRequest& request,
                                                         ModelUpload& upload) {
  FS_RETURN_IF_ERROR(
      CheckLimit(upload.file.size() + request.data().size(), kMaxModelBytes, "bytes of a model"));
  if (!upload.memory) {
    upload.memory.emplace(context.services.working_memory, context.principal.key().id());
  }
  FS_RETURN_IF_ERROR(upload.memory->Grow(kModelCopies * request.data().size()));
  upload.file += request.data();
  v1::UploadModelResponse response;
  if (!request.last()) return response;
  const absl::Cleanup release = [&] { upload.memory->Release(); };
  const std::string file = std::exchange(upload.file, {});
  FS_ASSIGN_OR_RETURN(const auto model, Model::Parse(file));
  FS_RETURN_IF_ERROR(StoreModel(context, *model, file).status());
  response.set_model_id(model->id());
  return response;
}

}  // namespace

absl::StatusOr<v1::ListModelsResponse> ListModels(const Context& context,
                                                  const v1::ListModelsRequest& /*request*/) {
  v1::ListModelsResponse response;
  context.snapshot->models.ForEach(0, [&](int64_t id, const v1::ModelInfo& info) {
    (*response.add_models() = info).set_active(id == context.snapshot->head.active_model());
    return true;
  });
  return response;
}

absl::StatusOr<v1::DescribeModelResponse> DescribeModel(const Context& context,
                                                        const v1::DescribeModelRequest& request) {
  if (request.eigenfaces() < 0)
    return Error(v1::INVALID_REQUEST, "eigenfaces must not be negative");
  FS_RETURN_IF_ERROR(CheckLimit(request.eigenfaces(), kMaxDrawnEigenfaces, "eigenfaces to draw"));
  const Snapshot& snapshot = *context.snapshot;
  v1::DescribeModelResponse response;
  (*response.mutable_model() = *snapshot.models.Find(snapshot.head.active_model()))
      .set_active(true);
  response.set_training_images(snapshot.model->training_images());
  response.set_training_people(snapshot.model->training_people());
  for (const FaceSpace& space : snapshot.model->face_spaces()) {
    v1::DescribeModelResponse::Space& out = *response.add_spaces();
    out.set_name(space.name);
    out.set_mean(EncodePng(space.MeanImage()));
    for (int i = 0; i < std::min(request.eigenfaces(), space.components()); ++i) {
      out.add_eigenfaces(EncodePng(space.EigenfaceImage(i)));
    }
    for (const float variance : space.eigenvalues) {
      out.add_variance_shares(variance / space.total_variance);
    }
  }
  return response;
}

StatefulHandler<v1::UploadModelRequest, v1::UploadModelResponse> MakeUploadModelHandler() {
  return [upload = std::make_shared<ModelUpload>()](const Context& context,
                                                    const v1::UploadModelRequest& request) {
    return ReceiveModelPart(context, request, *upload);
  };
}

absl::StatusOr<v1::EstimateModelResponse> EstimateModel(const Context& context,
                                                        const v1::EstimateModelRequest& request) {
  FS_ASSIGN_OR_RETURN(const std::string file, ReadModelFile(context, request));
  FS_ASSIGN_OR_RETURN(const auto model, Model::Parse(file));
  if (model->id() == context.snapshot->model->id()) return v1::EstimateModelResponse();
  FS_RETURN_IF_ERROR(CheckPortable(*context.snapshot, *model));
  return CompareWithActiveModel(context, model);
}

absl::StatusOr<v1::ActivateModelResponse> ActivateModel(const Context& context,
                                                        const v1::ActivateModelRequest& request) {
  Services& services = context.services;
  FS_ASSIGN_OR_RETURN(const std::string file, ReadModelFile(context, request));
  FS_ASSIGN_OR_RETURN(const auto model, Model::Parse(file));
  if (!services.activation.Claim(model->id(), context.snapshot->FaceCount())) {
    return Error(v1::IN_USE, "another model change is under way");
  }
  const absl::Cleanup release = [&] { services.activation.Release(); };

  // Another activation may have finished since the context's snapshot was taken.
  const std::shared_ptr<const Snapshot> snapshot = services.state.snapshot();
  v1::ActivateModelResponse response;
  response.set_model_id(model->id());
  response.set_revision(snapshot->head.revision());
  if (snapshot->model->id() == model->id()) return response;
  FS_RETURN_IF_ERROR(CheckPortable(*snapshot, *model));
  FS_ASSIGN_OR_RETURN(const int64_t stored, StoreModel(context, *model, file));

  // An activation outlives its caller's deadline, since a retry would start it from the beginning.
  const auto progress = [&](size_t faces_done) {
    services.activation.ReportProgress(faces_done);
    return services.is_stopping ? Error(v1::SERVER_UNAVAILABLE, "the server is stopping")
                                : absl::OkStatus();
  };
  const auto on_swap = [&](Transaction& transaction) {
    transaction.SetActor(context.principal.key().id(), context.method);
    transaction.Audit(0, 0, stored);
    response.set_revision(transaction.revision());
  };
  FS_RETURN_IF_ERROR(ChangeModel(services.state, stored, model, {progress, on_swap}));
  Log(LogLevel::kInfo, "model activated", {{"model", model->id()}});
  return response;
}

absl::StatusOr<PendingWrite<v1::WriteResponse>> DeleteModel(const Context& context,
                                                            const v1::DeleteModelRequest& request) {
  return WriteIdempotently(
      context, request, request.request_id(), [&](Transaction& transaction, const Principal&) {
        FS_ASSIGN_OR_RETURN(const int64_t stored,
                            FindStoredModel(transaction.snapshot(), request.model_id()));
        if (stored == transaction.snapshot().head.active_model()) {
          return Error(v1::IN_USE, "that is the active model; activate another first");
        }
        transaction.DeleteModel(stored);
        transaction.Audit(0, 0, stored);
        return absl::OkStatus();
      });
}

}  // namespace facespace::app
