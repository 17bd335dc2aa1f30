#include "core/train/dataset/list_table.h"

#include <algorithm>
#include <span>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "core/base/unicode.h"
#include "core/train/dataset/sources.h"
#include "proto/errors.h"

namespace facespace {
namespace {

namespace fs = std::filesystem;

constexpr size_t kSampleBytes = 32 << 10;
constexpr size_t kMaxSampledColumns = 64;

constexpr std::string_view kSubjectHeadings[] = {"label",    "subject", "person",
                                                 "identity", "class",   "name"};
constexpr std::string_view kImageWords[] = {"path",  "file",    "filename", "filepath",
                                            "image", "picture", "photo",    "img"};
constexpr std::string_view kPerImageWords[] = {
    "taken",    "captured", "date",       "time",     "timestamp", "pose",   "camera",
    "source",   "split",    "width",      "height",   "note",      "notes",  "comment",
    "comments", "caption",  "expression", "lighting", "quality",   "session"};
constexpr std::string_view kNeutralWords[] = {"at", "id", "name", "of", "on", "size", "type"};

std::vector<std::string> SplitWords(std::string_view heading) {
  return absl::StrSplit(FoldForSearch(heading), absl::ByAnyChar(" _-./()"), absl::SkipEmpty());
}

bool HasWord(std::string_view heading, std::span<const std::string_view> words) {
  const std::vector<std::string> heading_words = SplitWords(heading);
  return std::ranges::find_first_of(heading_words, words) != heading_words.end();
}

bool IsSubjectHeading(std::string_view heading) {
  return std::ranges::contains(kSubjectHeadings, FoldForSearch(heading));
}

// Also true for headings such as "Full Name" and "Surname".
bool MayNameSubject(std::string_view heading) {
  return IsSubjectHeading(heading) ||
         (FoldForSearch(heading).contains("name") && !HasWord(heading, kImageWords));
}

bool IsRegularFile(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool NamesFile(const fs::path& list, const TableRow& row, size_t column) {
  return !row.GetCell(column).empty() && IsRegularFile(ResolveListPath(list, row.cells[column]));
}

// Distinguishes the path of a missing file from a title or a heading.
bool LooksLikePath(const TableRow& row, size_t column) {
  if (row.cells.size() < 2) return false;
  const std::string extension = fs::path(row.GetCell(column)).extension().string();
  return extension.size() >= 4 && extension.size() <= 5 && absl::ascii_isalpha(extension[1]);
}

struct ListLayout {
  char separator = ';';
  std::vector<size_t> file_columns;  // The columns that name existing files, the fullest first.
};

// A separator may also occur in a path or a label, so the file system decides: the layout is the
// one under which most of the first rows name an existing file.
ListLayout DetectLayout(const fs::path& list, std::string_view text) {
  ListLayout best;
  size_t best_count = 0;
  for (const char separator : {';', '\t', ','}) {
    const std::vector<TableRow> rows = ParseTable(text.substr(0, kSampleBytes), separator);
    std::vector<size_t> counts(kMaxSampledColumns);
    for (const TableRow& row : rows) {
      for (size_t column = 0; column < counts.size(); ++column) {
        counts[column] += NamesFile(list, row, column);
      }
    }
    const auto fullest = std::ranges::max_element(counts);
    if (*fullest <= best_count) continue;
    best_count = *fullest;
    best = {separator, {static_cast<size_t>(fullest - counts.begin())}};
    for (size_t column = 0; column < counts.size(); ++column) {
      if (counts[column] > 0 && column != best.file_columns[0]) best.file_columns.push_back(column);
    }
  }
  return best;
}

absl::Status MakeNoFilesError(const fs::path& list, std::string_view text) {
  const std::vector<TableRow> rows = ParseTable(text.substr(0, kSampleBytes), '\0');
  if (rows.empty()) return Error(v1::DATA_INVALID, list.string(), " lists no images");
  const TableRow& row = rows[rows.size() > 1 ? 1 : 0];  // The first may be a header.
  return MakeLineError(
      list, row.line,
      Cat("\"", row.cells[0].substr(0, 200), "\" names no existing file, and nor do ",
          "the other lines. Each line is path;label (or with a comma or a tab), and ",
          "relative paths start at the list's directory"));
}

bool IsComment(const TableRow& row) {
  const std::string& cell = row.cells[0];
  if (cell == "#") return row.cells.size() == 1;  // Otherwise it heads a column of numbers.
  return (cell.starts_with('#') && !IsSpreadsheetError(cell)) || cell.starts_with("```");
}

// The rows above the first image are titles, the header, and subjects without an image. The header
// is the row with the most recognised headings, and among those the first of the widest.
const TableRow* FindHeader(std::span<const TableRow> rows, size_t image_column,
                           const ListOptions& options) {
  const TableRow* header = nullptr;
  std::pair<ptrdiff_t, size_t> best_score;
  for (const TableRow& row : rows) {
    const ptrdiff_t heading_count = std::ranges::count_if(row.cells, [&](const std::string& cell) {
      return MayNameSubject(cell) || HasWord(cell, kImageWords) ||
             (!cell.empty() && (cell == options.subject_column || cell == options.image_column));
    });
    if (row.cells.size() < 2 || (heading_count == 0 && row.GetCell(image_column).empty())) continue;
    const std::pair score(heading_count, row.cells.size());
    if (score <= best_score) continue;
    header = &row;
    best_score = score;
  }
  return header;
}

std::string FormatColumns(const ListTable& table, std::span<const size_t> columns) {
  return absl::StrJoin(columns, ", ", [&](std::string* text, size_t column) {
    *text += Cat("\"", table.GetColumnName(column), "\"");
  });
}

// The columns that have a heading or a value.
std::vector<size_t> ListUsedColumns(const ListTable& table) {
  std::vector<bool> is_used;
  const auto add_row = [&](const std::vector<std::string>& cells) {
    is_used.resize(std::max(is_used.size(), cells.size()));
    for (size_t column = 0; column < cells.size(); ++column) {
      if (!cells[column].empty()) is_used[column] = true;
    }
  };
  add_row(table.header);
  for (const TableRow& row : table.rows) add_row(row.cells);
  std::vector<size_t> columns;
  for (size_t column = 0; column < is_used.size(); ++column) {
    if (is_used[column]) columns.push_back(column);
  }
  return columns;
}

absl::StatusOr<size_t> FindColumn(const ListTable& table, const std::string& name,
                                  std::string_view flag) {
  const std::vector<size_t> columns = ListUsedColumns(table);
  std::vector<size_t> matches;
  for (const size_t column : columns) {
    const bool is_match = FoldForSearch(table.GetColumnName(column)) == FoldForSearch(name) ||
                          (column < table.header.size() && table.header[column] == name);
    if (is_match) matches.push_back(column);
  }
  if (matches.size() == 1) return matches[0];
  if (size_t number = 0;
      absl::SimpleAtoi(name, &number) && std::ranges::contains(columns, number - 1)) {
    return number - 1;
  }
  return Error(v1::DATA_INVALID, flag, " \"", name, "\" matches ", matches.size(),
               " columns. Give a number, or one of ", FormatColumns(table, columns));
}

absl::StatusOr<size_t> ChooseImageColumn(const fs::path& list, const ListTable& table,
                                         std::vector<size_t> candidates) {
  // A column that repeats the first one's files, such as a full path, is no alternative.
  const size_t first = candidates[0];
  std::erase_if(candidates, [&](size_t column) {
    return column != first && std::ranges::all_of(table.rows, [&](const TableRow& row) {
             std::error_code ignored;
             const fs::path path = ResolveListPath(list, row.GetCell(column));
             return !IsRegularFile(path) || GetSkipReason(path) ||
                    fs::equivalent(path, ResolveListPath(list, row.GetCell(first)), ignored);
           });
  });
  if (candidates.size() == 1) return first;
  std::ranges::sort(candidates);
  return Error(v1::DATA_INVALID,
               "the image column is ambiguous: ", FormatColumns(table, candidates),
               " all name files. Choose one with --image-column, or delete the others");
}

// Requires a row with a value in the image column.
const TableRow& GetFirstImageRow(const ListTable& table) {
  return *std::ranges::find_if(
      table.rows, [&](const TableRow& row) { return !row.GetCell(table.image_column).empty(); });
}

absl::StatusOr<size_t> ChooseSubjectColumn(const ListTable& table, std::vector<size_t> candidates,
                                           const ListOptions& options) {
  if (table.header.empty()) {
    // Cells that only later rows have are surplus, and no alternative.
    const TableRow& first_row = GetFirstImageRow(table);
    std::erase_if(candidates, [&](size_t column) { return first_row.GetCell(column).empty(); });
    // OpenCV's format is path;label, and allows further cells.
    const auto next = std::ranges::upper_bound(candidates, table.image_column);
    if (!options.read_metadata && next != candidates.end()) return *next;
  }
  if (candidates.empty()) return table.image_column + 1;  // Each row then reports its empty label.
  if (candidates.size() == 1) return candidates[0];
  std::vector<size_t> named_columns;
  for (const size_t column : candidates) {
    const std::string heading = table.GetColumnName(column);
    if (MayNameSubject(heading)) named_columns.push_back(column);
  }
  for (const size_t column : named_columns) {
    const std::string heading = table.GetColumnName(column);
    if (FoldForSearch(heading) == "label") return column;
    if (named_columns.size() == 1 && IsSubjectHeading(heading)) return column;
  }
  return Error(v1::DATA_INVALID, "the subject column is ambiguous: it could be any of ",
               FormatColumns(table, candidates),
               ". Choose one with --subject-column, or give it the heading \"label\"");
}

absl::Status AssignColumns(const fs::path& list, const ListLayout& layout,
                           const ListOptions& options, ListTable& table) {
  std::vector<size_t> columns = ListUsedColumns(table);
  std::vector<size_t> file_columns = layout.file_columns;
  for (const std::string& name : options.ignored_columns) {
    FS_ASSIGN_OR_RETURN(const size_t column, FindColumn(table, name, "--ignore-column"));
    std::erase(columns, column);
    if (file_columns.size() > 1) std::erase(file_columns, column);
  }
  FS_ASSIGN_OR_RETURN(table.image_column,
                      options.image_column.empty()
                          ? ChooseImageColumn(list, table, file_columns)
                          : FindColumn(table, options.image_column, "--image-column"));
  if (std::ranges::none_of(table.rows, [&](const TableRow& row) {
        return NamesFile(list, row, table.image_column);
      })) {
    return Error(v1::DATA_INVALID, "the image column \"", table.GetColumnName(table.image_column),
                 "\" names no existing file");
  }
  std::erase(columns, table.image_column);
  std::vector<size_t> subject_candidates = columns;
  for (const size_t column : layout.file_columns) std::erase(subject_candidates, column);
  FS_ASSIGN_OR_RETURN(table.subject_column,
                      options.subject_column.empty()
                          ? ChooseSubjectColumn(table, subject_candidates, options)
                          : FindColumn(table, options.subject_column, "--subject-column"));
  std::erase(columns, table.subject_column);
  table.other_columns = std::move(columns);
  table.file_columns = layout.file_columns;
  table.column_count =
      std::max({table.image_column + 1, table.subject_column + 1, table.header.size()});
  if (table.header.empty() && !options.subject_column.empty()) {
    table.column_count = std::max(table.column_count, GetFirstImageRow(table).cells.size());
  }
  return absl::OkStatus();
}

}  // namespace

std::string ListTable::GetColumnName(size_t column) const {
  if (column >= header.size() || header[column].empty()) return Cat("column ", column + 1);
  const bool is_unique = std::ranges::count(header, header[column]) == 1;
  return is_unique ? header[column] : Cat(header[column], " (column ", column + 1, ")");
}

absl::StatusOr<ListTable> ReadListTable(const fs::path& list, const ListOptions& options) {
  FS_ASSIGN_OR_RETURN(const std::string text, ReadText(list));
  const ListLayout layout = DetectLayout(list, text);
  if (layout.file_columns.empty()) return MakeNoFilesError(list, text);
  const size_t file_column = layout.file_columns[0];
  ListTable table;
  table.separator = layout.separator;
  std::vector<TableRow>& rows = table.rows = ParseTable(text, layout.separator);
  std::erase_if(rows, [&](const TableRow& row) {
    return IsComment(row) && !NamesFile(list, row, file_column);
  });

  const auto first_image = std::ranges::find_if(rows, [&](const TableRow& row) {
    return LooksLikePath(row, file_column) ||
           std::ranges::any_of(layout.file_columns,
                               [&](size_t column) { return NamesFile(list, row, column); });
  });
  if (first_image == rows.end()) return MakeNoFilesError(list, text);
  const TableRow* const header = FindHeader({rows.begin(), first_image}, file_column, options);
  if (header != nullptr) table.header = header->cells;
  const int header_line = header != nullptr ? header->line : 0;
  const int first_image_line = first_image->line;
  std::erase_if(rows, [&](const TableRow& row) {
    if (row.line <= header_line || row.cells == table.header) return true;
    // Above the first image, text in the image column is a title, unless the row is under a header
    // and has other cells.
    return row.line < first_image_line && !row.GetCell(file_column).empty() &&
           (table.header.empty() || row.cells.size() < 2);
  });
  FS_RETURN_IF_ERROR(Annotate(AssignColumns(list, layout, options, table), list.string()));
  return table;
}

// A backslash is a Windows path separator, unless a file of that exact name exists.
fs::path ResolveListPath(const fs::path& list, std::string cell) {
  if (cell.contains('\\') && !IsRegularFile(list.parent_path() / cell)) {
    std::ranges::replace(cell, '\\', '/');
  }
  return list.parent_path() / cell;
}

bool IsSpreadsheetError(std::string_view cell) {
  return cell == "#N/A" || (cell.starts_with('#') && !cell.contains(' ') &&
                            (cell.ends_with('!') || cell.ends_with('?')));
}

bool MayVaryPerImage(const ListTable& table, size_t column) {
  // The heading "label" declares that the column identifies a subject. A name may be shared.
  if (FoldForSearch(table.GetColumnName(table.subject_column)) == "label") return true;
  if (std::ranges::contains(table.file_columns, column)) return true;
  // "Date taken" describes an image, but "Start date" and "File number" describe a person.
  std::vector<std::string> words = SplitWords(table.GetColumnName(column));
  std::erase_if(words,
                [](const std::string& word) { return std::ranges::contains(kNeutralWords, word); });
  return !words.empty() && std::ranges::all_of(words, [](const std::string& word) {
    return std::ranges::contains(kPerImageWords, word) || std::ranges::contains(kImageWords, word);
  });
}

}  // namespace facespace
