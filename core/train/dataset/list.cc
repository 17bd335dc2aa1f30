#include "core/train/dataset/list.h"

#include <algorithm>
#include <unordered_map>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "core/base/unicode.h"
#include "core/train/dataset/list_table.h"
#include "core/train/dataset/sources.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// No-break spaces and decomposed accents would split one subject into two that look the same.
std::string NormalizeCell(const std::string& cell) {
  const std::string text = absl::StrReplaceAll(cell, {{"\u00A0", " "}, {"\u202F", " "}});
  return ToNfc(text).value_or(text);
}

absl::Status ValidateRow(const std::filesystem::path& list, const ListTable& table,
                         const TableRow& row, const std::string& label) {
  const std::string path = row.GetCell(table.image_column);
  if (path.contains('\n') || label.find_first_of("\r\n") != std::string::npos) {
    return MakeLineError(list, row.line,
                         "a path or label runs over several lines; check the quotes");
  }
  if (EscapeForTerminal(label) != label || IsSpreadsheetError(label)) {
    return MakeLineError(
        list, row.line,
        Cat("the label ", label, " is a spreadsheet error or has a control character"));
  }
  if (label.empty()) return MakeLineError(list, row.line, Cat("no label for ", path));

  if (table.separator == ',' && row.cells.size() > table.column_count) {
    return MakeLineError(
        list, row.line,
        "more cells than the list has columns; quote a cell that contains a comma, or "
        "add a header that calls one column \"label\"");
  }
  return absl::OkStatus();
}

// Adds `column` to each subject's metadata. `rows[i]` is the row of `result.dataset.images[i]`.
absl::Status ReadMetadataColumn(const std::filesystem::path& list, const ListTable& table,
                                size_t column, std::span<const TableRow* const> rows,
                                ImageList& result) {
  struct FirstValue {
    std::string text;
    int line = 0;
  };
  const std::string name = NormalizeCell(table.GetColumnName(column));
  std::unordered_map<std::string, FirstValue> values;  // By label.
  for (size_t i = 0; i < rows.size(); ++i) {
    const std::string value = NormalizeCell(rows[i]->GetCell(column));
    if (value.empty()) continue;
    const std::string& label = result.dataset.images[i].label;
    const FirstValue& first = values.try_emplace(label, value, rows[i]->line).first->second;
    if (absl::EqualsIgnoreCase(first.text, value)) continue;
    if (MayVaryPerImage(table, column)) {
      result.per_image_columns.push_back(name);
      return absl::OkStatus();
    }
    return MakeLineError(
        list, rows[i]->line,
        Cat("\"", label, "\" in column \"", result.subject_column, "\" may be two people: \"", name,
            "\" is \"", value, "\" here and \"", first.text, "\" on line ", first.line,
            ". Choose a column that identifies each person with --subject-column, or give "
            "--ignore-column \"",
            name, "\" if they are one person"));
  }
  if (!MayVaryPerImage(table, column)) result.distinguishing_columns.push_back(name);
  if (!values.empty()) result.metadata_columns.push_back(name);
  for (auto& [label, value] : values) result.metadata[label][name] = std::move(value.text);
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<ImageList> ReadImageList(const std::filesystem::path& list,
                                        const ListOptions& options) {
  FS_ASSIGN_OR_RETURN(const ListTable table, ReadListTable(list, options));
  ImageList result;
  result.subject_column = table.GetColumnName(table.subject_column);
  result.image_column = table.GetColumnName(table.image_column);
  Dataset& dataset = result.dataset;
  std::vector<const TableRow*> image_rows;
  for (const TableRow& row : table.rows) {
    const std::string path = row.GetCell(table.image_column);
    std::string label = NormalizeCell(row.GetCell(table.subject_column));
    const bool has_open_quote = label.contains('\n');
    if ((path.empty() || IsSpreadsheetError(path)) && !has_open_quote) {
      dataset.skipped.push_back(
          {list, Cat("line ", row.line, " has no image", label.empty() ? "" : " for ", label)});
      continue;
    }
    FS_RETURN_IF_ERROR(ValidateRow(list, table, row, label));
    const std::filesystem::path file = ResolveListPath(list, path);
    if (const std::optional<std::string> reason = GetSkipReason(file)) {
      dataset.skipped.push_back({file, *reason});
      continue;
    }
    dataset.images.push_back({file, std::move(label)});
    image_rows.push_back(&row);
  }
  if (dataset.images.empty()) return Error(v1::DATA_INVALID, list.string(), " lists no images");
  if (!options.read_metadata) return result;
  for (const size_t column : table.other_columns) {
    FS_RETURN_IF_ERROR(ReadMetadataColumn(list, table, column, image_rows, result));
  }
  return result;
}

}  // namespace facespace
