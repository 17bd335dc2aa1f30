#include "core/train/dataset/table.h"

#include <csv.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <utility>

#include "core/base/file.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr size_t kMaxTextBytes = size_t{512} << 20;

bool StartsLikeFormula(std::string_view text) {
  const size_t start = text.find_first_not_of("' \t\r\n");
  return start != std::string::npos && std::string_view("=+-@").contains(text[start]);
}

// Also trims the no-break and zero-width spaces that spreadsheets leave.
std::string TrimCell(std::string_view cell) {
  for (size_t size = 0; size != cell.size();) {
    size = cell.size();
    for (const std::string_view space : {" ", "\t", "\u00A0", "\u200B", "\uFEFF"}) {
      if (cell.starts_with(space)) cell.remove_prefix(space.size());
      if (cell.ends_with(space)) cell.remove_suffix(space.size());
    }
  }
  if (cell.starts_with('\'') && StartsLikeFormula(cell)) cell.remove_prefix(1);
  return std::string(cell);
}

struct TableBuilder {
  static void AddCell(void* text, size_t size, void* context) {
    auto& self = *static_cast<TableBuilder*>(context);
    const std::string_view cell(static_cast<char*>(text), size);
    self.line += static_cast<int>(std::ranges::count(cell, '\n'));
    self.row.cells.push_back(TrimCell(cell));
  }

  static void EndRow(int terminator, void* context) {
    auto& self = *static_cast<TableBuilder*>(context);
    std::vector<std::string>& cells = self.row.cells;
    if (terminator != '\n' || self.last_terminator != '\r' || !cells.empty()) ++self.line;
    self.last_terminator = terminator;
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
    if (!cells.empty()) self.rows.push_back(std::move(self.row));
    self.row = {self.line, {}};
  }

  std::vector<TableRow> rows;
  TableRow row{1, {}};
  int line = 1;
  int last_terminator = 0;
};

}  // namespace

absl::StatusOr<std::string> ReadText(const std::filesystem::path& path) {
  FS_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxTextBytes));
  const auto size = static_cast<int32_t>(bytes.size());
  UErrorCode error = U_ZERO_ERROR;
  int32_t bom_size = 0;
  const char* encoding = ucnv_detectUnicodeSignature(bytes.data(), size, &bom_size, &error);
  std::string text;
  icu::UnicodeString(bytes.data() + bom_size, size - bom_size, encoding ? encoding : "UTF-8")
      .toUTF8String(text);

  // ICU replaces each invalid sequence with U+FFFD.
  const size_t invalid_offset = std::min(text.find("\uFFFD"), text.find('\0'));
  if (invalid_offset == std::string::npos) return text;
  return MakeLineError(path,
                       static_cast<int>(1 + std::count(&text[0], &text[invalid_offset], '\n')),
                       "not Unicode text; save a list as UTF-8 (in a spreadsheet, \"CSV UTF-8\")");
}

std::vector<TableRow> ParseTable(std::string_view text, char separator) {
  TableBuilder builder;
  csv_parser parser{};
  csv_init(&parser, CSV_REPALL_NL);
  csv_set_delim(&parser, separator);
  csv_parse(&parser, text.data(), text.size(), TableBuilder::AddCell, TableBuilder::EndRow,
            &builder);
  csv_fini(&parser, TableBuilder::AddCell, TableBuilder::EndRow, &builder);
  csv_free(&parser);
  return std::move(builder.rows);
}

std::string FormatCell(std::string_view text) {
  std::string escaped = Cat(StartsLikeFormula(text) ? "'" : "", text);
  if (escaped.find_first_of(",;\t\"\r\n") == std::string::npos) return escaped;
  std::string cell(2 * escaped.size() + 2, '\0');
  cell.resize(csv_write(cell.data(), cell.size(), escaped.data(), escaped.size()));
  return cell;
}

absl::Status MakeLineError(const std::filesystem::path& path, int line, std::string_view message) {
  return Error(v1::DATA_INVALID, path.string(), ", line ", line, ": ", message);
}

}  // namespace facespace
