#include "core/train/dataset/dataset.h"

#include <sys/stat.h>

#include <string_view>
#include <unordered_map>

#include "core/base/file.h"
#include "core/train/dataset/list.h"
#include "core/train/dataset/sources.h"
#include "core/train/dataset/table.h"
#include "proto/errors.h"

namespace facespace {

absl::StatusOr<Dataset> ReadDataset(const std::filesystem::path& data) {
  struct stat file_status{};
  if (stat(data.c_str(), &file_status) != 0) return FileError("read", data);
  if (S_ISDIR(file_status.st_mode)) return ReadDirectory(data);
  FS_ASSIGN_OR_RETURN(ImageList list, ReadImageList(data, {}));
  return std::move(list.dataset);
}

absl::Status WriteList(const std::filesystem::path& list, std::span<const LabelledImage> images) {
  std::string text;
  for (const LabelledImage& image : images) {
    text += Cat(FormatCell(std::filesystem::absolute(image.path).string()), ";",
                FormatCell(image.label), "\n");
  }
  return WriteFileAtomically(list, text);
}

std::vector<std::vector<size_t>> GroupByLabel(std::span<const LabelledImage> images) {
  std::unordered_map<std::string_view, size_t> group_indices;
  std::vector<std::vector<size_t>> groups;
  for (size_t i = 0; i < images.size(); ++i) {
    const auto [entry, added] = group_indices.emplace(images[i].label, groups.size());
    if (added) groups.emplace_back();
    groups[entry->second].push_back(i);
  }
  return groups;
}

}  // namespace facespace
