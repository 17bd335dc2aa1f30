// The models that have a name: `stock`, which is built in, and `sface`, which is installed.

#ifndef FACESPACE_CORE_STOCK_NAMED_MODELS_H_
#define FACESPACE_CORE_STOCK_NAMED_MODELS_H_

#include <filesystem>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace facespace {

inline constexpr char kStockModelName[] = "stock";
inline constexpr char kSFaceModelName[] = "sface";

inline bool IsModelName(std::string_view name) {
  return name == kStockModelName || name == kSFaceModelName;
}

// Returns $XDG_DATA_HOME/facespace-models/sface.model, which `facespace-model pull` writes.
std::filesystem::path GetSFaceInstallPath();

// Returns "sface" if it is installed under $XDG_DATA_HOME or $XDG_DATA_DIRS, and otherwise "stock".
std::string GetDefaultModelName();

// Returns a model file, for Model::Parse. `name` is "stock", "sface" or a path. Fails as ReadFile
// does, or with MODEL_NOT_FOUND if `sface` is not installed.
absl::StatusOr<std::string> ReadModelBytes(const std::string& name);

}  // namespace facespace

#endif  // FACESPACE_CORE_STOCK_NAMED_MODELS_H_
