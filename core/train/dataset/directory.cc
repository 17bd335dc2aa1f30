#include <algorithm>
#include <cstring>
#include <set>
#include <string_view>

#include "absl/strings/ascii.h"
#include "core/base/unicode.h"
#include "core/train/dataset/sources.h"
#include "proto/errors.h"

namespace facespace {
namespace {

namespace fs = std::filesystem;

// The entries of `directory` in natural order. Those to skip go to `dataset.skipped`.
std::vector<fs::directory_entry> ListEntries(const fs::path& directory, Dataset& dataset) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator entry(directory, error); !error && entry != end(entry);
       entry.increment(error)) {
    entries.push_back(*entry);
  }
  if (error) dataset.skipped.push_back({directory, "cannot be read: " + error.message()});
  std::ranges::sort(entries, [](const auto& first, const auto& second) {
    return strverscmp(first.path().c_str(), second.path().c_str()) < 0;
  });
  std::erase_if(entries, [&](const fs::directory_entry& entry) {
    const std::optional<std::string> reason = GetSkipReason(entry.path());
    if (reason) dataset.skipped.push_back({entry.path(), *reason});
    return reason.has_value();
  });
  return entries;
}

void AddSubjectImages(const fs::path& directory, const std::string& label, Dataset& dataset) {
  for (const fs::directory_entry& entry : ListEntries(directory, dataset)) {
    std::error_code ignored;
    if (entry.is_regular_file(ignored)) {
      dataset.images.push_back({entry.path(), label});
    } else if (entry.is_symlink(ignored)) {
      // A symbolic link to a directory could form a cycle.
      dataset.skipped.push_back({entry.path(), "a link that does not lead to a file"});
    } else if (entry.is_directory(ignored)) {
      AddSubjectImages(entry.path(), label, dataset);
    } else {
      dataset.skipped.push_back({entry.path(), "not an ordinary file"});
    }
  }
}

}  // namespace

std::optional<std::string> GetSkipReason(const fs::path& path) {
  static const std::set<std::string_view> kSystemNames = {
      "__macosx",           "@eadir",
      "$recycle.bin",       "system volume information",
      "lost+found",         "icon\r",
      "thumbs.db",          "ehthumbs.db",
      "desktop.ini",        "#recycle",
      "#snapshot",          "@recycle",
      "@recently-snapshot", "@tmp",
      "@sharebin",          "@synoresource",
      "recycler",           "network trash folder",
      "temporary items"};
  static const std::set<std::string_view> kNonImageNames = {"readme", "license", "licence",
                                                            "copying"};
  static const std::set<std::string_view> kNonImageExtensions = {
      ".aae",  ".avi", ".bak", ".csv",  ".db",  ".doc", ".docx", ".gz",  ".htm", ".html", ".ini",
      ".json", ".lnk", ".log", ".md",   ".mov", ".mp4", ".pdf",  ".py",  ".sh",  ".tar",  ".thm",
      ".tsv",  ".txt", ".xls", ".xlsx", ".xml", ".xmp", ".yaml", ".yml", ".zip"};
  const std::string name = absl::AsciiStrToLower(path.filename().string());
  const std::string extension = absl::AsciiStrToLower(path.extension().string());
  if (name.starts_with('.')) return "hidden";
  if (kSystemNames.contains(name) || name.ends_with(":zone.identifier")) return "a system file";
  if (name.starts_with("~$") || name.ends_with('~') || extension == ".lock" ||
      extension == ".tmp") {
    return "a lock or temporary file";
  }
  // A subject's directory may have any name.
  std::error_code ignored;
  if ((kNonImageNames.contains(name) || kNonImageExtensions.contains(extension)) &&
      !fs::is_directory(path, ignored)) {
    return "not an image";
  }
  return std::nullopt;
}

Dataset ListUnlabelledImages(const fs::path& directory) {
  Dataset dataset;
  AddSubjectImages(directory, "", dataset);
  return dataset;
}

absl::StatusOr<Dataset> ReadDirectory(const fs::path& directory) {
  Dataset dataset;
  for (const fs::directory_entry& entry : ListEntries(directory, dataset)) {
    const std::optional<std::string> label = ToNfc(entry.path().filename().string());
    if (std::error_code ignored; !entry.is_directory(ignored)) {
      dataset.skipped.push_back({entry.path(), "not in a person's subdirectory"});
    } else if (!label) {
      dataset.skipped.push_back({entry.path(), "the name is not UTF-8"});
    } else {
      const size_t before = dataset.images.size();
      AddSubjectImages(entry.path(), *label, dataset);
      if (dataset.images.size() == before) dataset.skipped.push_back({entry.path(), "no images"});
    }
  }
  if (dataset.images.empty()) {
    const std::string example = dataset.skipped.empty()
                                    ? ""
                                    : Cat(" (", dataset.skipped.back().path.string(), ": ",
                                          dataset.skipped.back().reason, ")");
    return Error(v1::DATA_INVALID, "no images in the subdirectories of ", directory.string(),
                 example, "; give each person a subdirectory, as in NAME/1.jpg");
  }
  return dataset;
}

}  // namespace facespace
