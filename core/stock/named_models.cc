#include "core/stock/named_models.h"

#include <cstdlib>
#include <optional>
#include <vector>

#include "absl/strings/str_split.h"
#include "core/base/file.h"
#include "core/base/local_server.h"
#include "core/stock/stock_model.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

// Beside the default data directory, since a restore replaces that one.
constexpr char kRelativeSFacePath[] = "facespace-models/sface.model";

std::optional<std::filesystem::path> FindSFace() {
  const char* directories = std::getenv("XDG_DATA_DIRS");
  if (directories == nullptr || *directories == 0) directories = "/usr/local/share:/usr/share";
  std::vector paths{GetSFaceInstallPath()};
  for (const auto directory : absl::StrSplit(directories, ':')) {
    paths.push_back(std::filesystem::path(std::string(directory)) / kRelativeSFacePath);
  }
  for (const std::filesystem::path& path : paths) {
    std::error_code ignored;
    if (path.is_absolute() && std::filesystem::exists(path, ignored)) return path;
  }
  return std::nullopt;
}

}  // namespace

std::filesystem::path GetSFaceInstallPath() {
  return std::filesystem::absolute(GetDefaultDataDirectory()).parent_path() / kRelativeSFacePath;
}

std::string GetDefaultModelName() { return FindSFace() ? kSFaceModelName : kStockModelName; }

absl::StatusOr<std::string> ReadModelBytes(const std::string& name) {
  if (name == kStockModelName) return std::string(StockModelBytes());
  if (name != kSFaceModelName) return ReadFile(name, kMaxModelBytes);
  if (const auto path = FindSFace()) return ReadFile(*path, kMaxModelBytes);
  return Error(v1::MODEL_NOT_FOUND,
               "the model sface is not installed: run `facespace-model pull sface` on the machine "
               "and as the user that needs it");
}

}  // namespace facespace
