#include "core/tools/commands/command.h"

#include <unistd.h>

#include <cerrno>
#include <iostream>
#include <set>

#include "absl/strings/str_format.h"
#include "core/base/file.h"
#include "core/base/unicode.h"
#include "core/image/codec.h"
#include "core/model/calibration.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {

std::string DescribeCohort(const Model& model) {
  const int value_count = model.calibration()->parameters().cohort().centroids_size();
  return value_count == 0 ? "none" : Cat(value_count / model.matching().dimensions, " centroids");
}

absl::StatusOr<std::shared_ptr<const Model>> LoadModel(const std::string& name) {
  FS_ASSIGN_OR_RETURN(const std::string bytes, ReadModelBytes(name));
  auto model = Model::Parse(bytes);
  if (!model.ok()) return Annotate(model.status(), name);
  return model;
}

absl::StatusOr<GreyImage> LoadImage(const std::string& file) {
  FS_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(file, kMaxImageBytes));
  auto image = DecodeImage(bytes);
  if (!image.ok()) return Annotate(image.status(), file);
  return image;
}

absl::Status CheckOutputs(const std::vector<std::string>& files, const std::string& input) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  const auto resolved = [&](const fs::path& path) {
    return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
  };
  std::set<fs::path> taken = {resolved(input)};
  for (const fs::path file : files) {
    if (file.empty()) continue;
    if (fs::exists(file, ignored) && !fs::is_regular_file(file, ignored)) {
      return Error(v1::INVALID_REQUEST, "cannot write ", file.string(),
                   ": it is not a regular file");
    }
    if (access((file.parent_path() / ".").c_str(), W_OK) != 0) return FileError("write", file);
    if (!taken.insert(resolved(file)).second) {
      return Error(v1::INVALID_REQUEST, "cannot write ", file.string(),
                   ": the command names it twice");
    }
  }
  return absl::OkStatus();
}

absl::Status CreateDirectory(const std::filesystem::path& directory) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  errno = error.value();
  return error ? FileError("create the directory", directory) : absl::OkStatus();
}

void PrintSkipped(std::span<const SkippedFile> skipped, ProgressBar& bar) {
  constexpr size_t kMaxListedFiles = 30;
  bar.Clear();
  for (const SkippedFile& file : skipped.first(std::min(skipped.size(), kMaxListedFiles))) {
    std::cerr << EscapeForTerminal(Cat("skipped ", file.path.string(), ": ", file.reason)) << '\n';
  }
  if (skipped.size() > kMaxListedFiles)
    std::cerr << "skipped " << skipped.size() - kMaxListedFiles << " more\n";
}

void PrintFact(const std::string& name, const std::string& value) {
  std::cout << absl::StrFormat("%-16s %s\n", name, EscapeForTerminal(value));
}

std::string FormatSize(Size size) { return Cat(size.width, "x", size.height); }

}  // namespace facespace
