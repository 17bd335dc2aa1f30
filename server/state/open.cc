#include "server/state/open.h"

#include "core/stock/named_models.h"
#include "proto/errors.h"
#include "server/state/activation.h"
#include "server/telemetry/log.h"

// tcmalloc's, and null under a sanitizer.
extern "C" [[gnu::weak]] void MallocExtension_ReleaseFreeMemory();

namespace facespace {
namespace {

// Loading or storing a network frees over 100 MB in blocks that later allocations do not fit.
void ReleaseFreeMemory() {
  if (MallocExtension_ReleaseFreeMemory != nullptr) MallocExtension_ReleaseFreeMemory();
}

absl::StatusOr<std::unique_ptr<State>> LoadState(std::unique_ptr<Store> store,
                                                 const std::shared_ptr<const Model>& parsed_model) {
  absl::StatusOr<StoreState> store_state;
  absl::Status second_read;
  FS_RETURN_IF_ERROR(store->Read([&](Connection& first) {
    if (store->shared()) {
      store_state = LoadStoreState(first, /*second=*/nullptr, parsed_model);
    } else {  // There is no writer yet, so both connections see the same commit.
      second_read = store->Read(
          [&](Connection& second) { store_state = LoadStoreState(first, &second, parsed_model); });
    }
  }));
  FS_RETURN_IF_ERROR(second_read);
  FS_RETURN_IF_ERROR(store_state.status());
  return std::make_unique<State>(std::move(store), *store_state);
}

absl::StatusOr<std::shared_ptr<const Model>> ParseModel(std::string_view file,
                                                        std::string_view name) {
  auto model = Model::Parse(file);
  return model.ok() ? model : Annotate(model.status(), name);
}

}  // namespace

absl::StatusOr<std::unique_ptr<State>> OpenState(const OpenOptions& options) {
  std::shared_ptr<const Model> requested_model;
  if (options.model) {
    FS_ASSIGN_OR_RETURN(requested_model, ParseModel(*options.model, options.model_name));
  }
  FS_ASSIGN_OR_RETURN(auto store,
                      Store::Open(options.data_directory, options.database, options.format));
  bool is_new = false;
  FS_RETURN_IF_ERROR(store->Read(
      [&](Connection& connection) { is_new = connection.ReadHead().active_model() == 0; }));
  std::string_view file = options.model.value_or(options.fallback_model);
  std::string default_file;
  std::shared_ptr<const Model> initial_model = requested_model;
  if (is_new && !requested_model) {
    const std::string name = GetDefaultModelName();
    if (file.empty()) {
      FS_ASSIGN_OR_RETURN(default_file, ReadModelBytes(name));
      file = default_file;
    }
    FS_ASSIGN_OR_RETURN(initial_model, ParseModel(file, Cat("the installed model ", name)));
  }
  FS_ASSIGN_OR_RETURN(auto state, LoadState(std::move(store), initial_model));
  ReleaseFreeMemory();

  FS_RETURN_IF_ERROR(state->Run([&](Transaction& transaction) {
    const Snapshot& snapshot = transaction.snapshot();
    const std::shared_ptr<const Model> target_model =
        requested_model ? requested_model : snapshot.model;
    const bool has_faces = snapshot.FaceCount() > 0;
    if (has_faces && snapshot.FindModel(target_model->id()) == 0) {
      return Error(v1::MODEL_MISMATCH, "the faces in ",
                   options.database.empty() ? options.data_directory.string() : "the database",
                   " were enrolled with another model. Start without --model and run `facespace "
                   "model activate MODEL`, which carries them over, or choose another store");
    }
    if (!has_faces &&
        (snapshot.head.active_model() == 0 || target_model->id() != snapshot.model->id())) {
      const int64_t model = transaction.Add(*target_model, file);
      transaction.Activate(model, std::make_shared<WeightIndex>(target_model));
    }
    if (snapshot.galleries.FindId(kDefaultGallery) == 0) {
      v1::GalleryRecord gallery;
      gallery.set_name(kDefaultGallery);
      transaction.Put(gallery);
    }
    return absl::OkStatus();
  }));
  // Completes what a crash interrupted. On a full disk that fails, but reads must still be served.
  absl::Status status = DeleteStaleWeights(*state);
  status.Update(state->Run([](Transaction& transaction) {
    transaction.RequireErasure();
    return absl::OkStatus();
  }));
  if (!status.ok())
    Log(LogLevel::kWarning, Cat("the clean-up at start is incomplete: ", status.message()));
  ReleaseFreeMemory();
  return state;
}

}  // namespace facespace
