#include "core/locate/landmark_list.h"

#include <csv.h>

#include <cmath>
#include <string>

#include "absl/strings/numbers.h"
#include "core/base/file.h"
#include "proto/errors.h"

namespace facespace {
namespace {

using CsvRows = std::vector<std::vector<std::string>>;

std::optional<LandmarkRecord> ParseLandmarkRecord(const std::vector<std::string>& row) {
  std::array<float, 18> numbers{};
  if (row.size() != 1 + numbers.size()) return std::nullopt;
  for (size_t i = 0; i < numbers.size(); ++i) {
    if (!absl::SimpleAtof(row[1 + i], &numbers[i]) || !std::isfinite(numbers[i])) {
      return std::nullopt;
    }
  }
  const auto round_to_int = [&](int i) { return static_cast<int>(std::lround(numbers[i])); };
  LandmarkRecord photo{row[0],
                       {round_to_int(0), round_to_int(1), round_to_int(2) - round_to_int(0),
                        round_to_int(3) - round_to_int(1)},
                       {}};
  for (size_t i = 0; i < photo.landmarks.size(); ++i) {
    photo.landmarks[i] = {numbers[4 + 2 * i], numbers[5 + 2 * i]};
  }
  return photo;
}

}  // namespace

absl::StatusOr<std::vector<LandmarkRecord>> ReadLandmarkList(const std::filesystem::path& csv) {
  FS_ASSIGN_OR_RETURN(const std::string text, ReadFile(csv, size_t{1} << 28));
  const auto add_field = [](void* field, size_t size, void* rows) {
    static_cast<CsvRows*>(rows)->back().emplace_back(static_cast<const char*>(field), size);
  };
  const auto end_row = [](int /*terminator*/, void* rows) {
    static_cast<CsvRows*>(rows)->emplace_back();
  };
  CsvRows rows(1);
  csv_parser parser{};
  csv_init(&parser, 0);
  csv_parse(&parser, text.data(), text.size(), add_field, end_row, &rows);
  csv_fini(&parser, add_field, end_row, &rows);
  csv_free(&parser);
  rows.pop_back();

  std::vector<LandmarkRecord> photos;
  for (size_t i = 1; i < rows.size(); ++i) {
    std::optional<LandmarkRecord> photo = ParseLandmarkRecord(rows[i]);
    if (!photo) {
      return Error(v1::DATA_INVALID, csv.string(), ": row ", i + 1,
                   " is not a path and 18 numbers");
    }
    photos.push_back(*std::move(photo));
  }
  return photos;
}

}  // namespace facespace
