// Finds the structure of an image list: its separator, its header and the roles of its columns.

#ifndef FACESPACE_CORE_TRAIN_DATASET_LIST_TABLE_H_
#define FACESPACE_CORE_TRAIN_DATASET_LIST_TABLE_H_

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/train/dataset/list.h"
#include "core/train/dataset/table.h"

namespace facespace {

struct ListTable {
  // The heading of the 0-based `column`, or "column N" if it has none. Unique within the table.
  std::string GetColumnName(size_t column) const;

  char separator = ';';
  std::vector<std::string> header;  // Empty if the list has none.
  std::vector<TableRow> rows;       // Without titles, comments and headers.
  size_t column_count = 0;          // A longer row has surplus cells.
  size_t image_column = 0;
  size_t subject_column = 0;
  std::vector<size_t> file_columns;   // Those that name existing files.
  std::vector<size_t> other_columns;  // Those with a value that are not ignored.
};

// Fails with DATA_INVALID, naming the columns, if a role is ambiguous or a named column is absent.
absl::StatusOr<ListTable> ReadListTable(const std::filesystem::path& list,
                                        const ListOptions& options);

// The path that `cell` names, which is relative to the directory of `list`.
std::filesystem::path ResolveListPath(const std::filesystem::path& list, std::string cell);

// Whether `cell` is an error value such as #N/A or #REF!.
bool IsSpreadsheetError(std::string_view cell);

// Whether the values of `column` are expected to differ between the images of one subject.
bool MayVaryPerImage(const ListTable& table, size_t column);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_DATASET_LIST_TABLE_H_
