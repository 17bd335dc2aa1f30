#include "core/train/dataset/pairs.h"

#include <map>
#include <string>
#include <utility>

#include "absl/strings/numbers.h"
#include "core/base/unicode.h"
#include "core/train/dataset/table.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// Returns -1 unless `text` is an integer.
int ParseIndex(const std::string& text) {
  int number = 0;
  return absl::SimpleAtoi(text, &number) ? number : -1;
}

}  // namespace

absl::StatusOr<std::vector<ImagePair>> ReadPairs(const std::filesystem::path& file,
                                                 const Dataset& dataset) {
  std::map<std::pair<std::string, int>, size_t> numbered;
  for (size_t i = 0; i < dataset.images.size(); ++i) {
    const std::string stem = dataset.images[i].path.stem().string();
    const int number = ParseIndex(stem.substr(stem.find_last_not_of("0123456789") + 1));
    if (number >= 0) numbered.emplace(std::pair(dataset.images[i].label, number), i);
  }

  FS_ASSIGN_OR_RETURN(const std::string text, ReadText(file));
  const size_t separator_index = text.contains('\t') ? text.find('\t') : text.find_first_of(",;");
  const std::vector<TableRow> rows =
      ParseTable(text, separator_index != std::string::npos ? text[separator_index] : ' ');
  const int per_kind =
      rows.empty() || rows[0].cells.size() > 2 ? 0 : ParseIndex(rows[0].cells.back());
  if (per_kind <= 0) {
    return MakeLineError(file, 1, "expected the counts of folds and pairs, such as \"10 300\"");
  }
  const int64_t folds = rows[0].cells.size() == 2 ? ParseIndex(rows[0].cells[0]) : 1;
  if (std::ssize(rows) - 1 != 2 * folds * per_kind) {
    return MakeLineError(
        file, rows[0].line,
        Cat("it promises ", 2 * folds * per_kind, " pairs, but ", rows.size() - 1, " follow"));
  }

  std::vector<ImagePair> pairs;
  for (const TableRow& row : std::span(rows).subspan(1)) {
    const std::vector<std::string>& cells = row.cells;
    if (cells.size() != 3 && cells.size() != 4) {
      return MakeLineError(file, row.line, "expected \"NAME i j\" or \"NAME i OTHER j\"");
    }
    const auto find = [&](const std::string& name,
                          const std::string& number) -> absl::StatusOr<size_t> {
      const auto image = numbered.find({ToNfc(name).value_or(name), ParseIndex(number)});
      if (image != numbered.end()) return image->second;
      return MakeLineError(file, row.line, Cat("the data has no image ", number, " of ", name));
    };
    ImagePair pair{.fold = static_cast<int>(pairs.size() / 2 / per_kind)};
    FS_ASSIGN_OR_RETURN(pair.first, find(cells[0], cells[1]));
    FS_ASSIGN_OR_RETURN(pair.second, find(cells[cells.size() == 3 ? 0 : 2], cells.back()));
    pairs.push_back(pair);
  }
  return pairs;
}

}  // namespace facespace
