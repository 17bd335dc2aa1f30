// Opens a store and loads its State.

#ifndef FACESPACE_SERVER_STATE_OPEN_H_
#define FACESPACE_SERVER_STATE_OPEN_H_

#include <filesystem>
#include <memory>
#include <optional>
#include <string_view>

#include "absl/status/statusor.h"
#include "server/state/state.h"

namespace facespace {

struct OpenOptions {
  std::filesystem::path data_directory;
  std::string database{};  // The URL of a PostgreSQL database that holds the store instead.
  // A model file that becomes active if the store has no faces. Otherwise it must be one of the
  // store's models, and the active model does not change.
  std::optional<std::string_view> model{};
  std::string model_name = "the model";  // For errors.
  // The model file for a new store, if `model` is not set. If empty, `sface` where it is installed,
  // and otherwise `stock`.
  std::string_view fallback_model{};
  FormatOptions format{};
};

// Fails as Store::Open and Model::Parse do, or with MODEL_MISMATCH.
absl::StatusOr<std::unique_ptr<State>> OpenState(const OpenOptions& options);

}  // namespace facespace

#endif  // FACESPACE_SERVER_STATE_OPEN_H_
