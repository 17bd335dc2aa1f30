// Text files of rows and cells, as editors and spreadsheets save them.

#ifndef FACESPACE_CORE_TRAIN_DATASET_TABLE_H_
#define FACESPACE_CORE_TRAIN_DATASET_TABLE_H_

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace facespace {

// The file's text as UTF-8. The encoding is the byte-order mark's, or else UTF-8. Fails as ReadFile
// does, or with DATA_INVALID.
absl::StatusOr<std::string> ReadText(const std::filesystem::path& path);

struct TableRow {
  // Empty past the last cell.
  std::string GetCell(size_t column) const { return column < cells.size() ? cells[column] : ""; }

  int line = 0;                    // The 1-based line on which the row starts.
  std::vector<std::string> cells;  // Trimmed, without trailing empty cells.
};

// Returns the non-blank rows. An unclosed quote extends to the end of the text.
std::vector<TableRow> ParseTable(std::string_view text, char separator);

// `text` as one cell, quoted if needed. Text that a spreadsheet would evaluate as a formula is
// prefixed with an apostrophe, which ParseTable removes.
std::string FormatCell(std::string_view text);

// DATA_INVALID, with the file and line before the message.
absl::Status MakeLineError(const std::filesystem::path& path, int line, std::string_view message);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DATASET_TABLE_H_
