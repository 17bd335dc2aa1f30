#include "core/train/dataset/weights_file.h"

#include <google/protobuf/util/json_util.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "core/base/file.h"
#include "core/train/dataset/table.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr size_t kMaxLineBytes = size_t{16} << 20;

}  // namespace

WeightsReader::WeightsReader(const std::filesystem::path& path)
    : path_(path), file_(path), buffer_(std::make_unique_for_overwrite<char[]>(kMaxLineBytes)) {}

absl::StatusOr<WeightsReader> WeightsReader::Open(const std::filesystem::path& path) {
  WeightsReader reader(path);
  reader.file_.peek();  // Opening a directory succeeds, but reading it fails.
  if (!reader.file_) return FileError("read", path);
  return reader;
}

absl::StatusOr<std::optional<v1::WeightsRecord>> WeightsReader::Next() {
  absl::string_view text;
  while (text.empty()) {
    if (!file_.good()) return std::nullopt;
    ++line_;
    file_.getline(buffer_.get(), kMaxLineBytes);
    if (file_.bad()) return FileError("read", path_);
    if (file_.fail() && !file_.eof()) return MakeLineError(path_, line_, "longer than 16 MiB");
    text = {buffer_.get(), static_cast<size_t>(file_.gcount() - (file_.eof() ? 0 : 1))};
    text = absl::StripAsciiWhitespace(absl::StripPrefix(text, "\uFEFF"));
  }
  // The parser's error is not reported, because it quotes the weights.
  v1::WeightsRecord record;
  google::protobuf::util::JsonParseOptions options;
  options.ignore_unknown_fields = true;
  if (!google::protobuf::util::JsonStringToMessage(std::string(text), &record, options).ok() ||
      record.subject().empty() || record.model_id().empty() || record.weights().empty() ||
      !std::ranges::all_of(record.weights(), [](float weight) { return std::isfinite(weight); })) {
    return MakeLineError(path_, line_,
                         R"(expected {"subject": text, "modelId": text, "weights": [numbers]})");
  }
  return record;
}

WeightsWriter::WeightsWriter(std::filesystem::path path, std::filesystem::path temporary)
    : path_(std::move(path)), temporary_(std::move(temporary)), file_(temporary_) {}

WeightsWriter::~WeightsWriter() { unlink(temporary_.c_str()); }

absl::StatusOr<std::unique_ptr<WeightsWriter>> WeightsWriter::Create(
    const std::filesystem::path& path) {
  std::string temporary = path.string() + ".XXXXXX";
  const int file = mkstemp(temporary.data());
  if (file < 0) return FileError("write", path);
  close(file);
  return std::unique_ptr<WeightsWriter>(new WeightsWriter(path, temporary));
}

absl::Status WeightsWriter::Write(const v1::WeightsRecord& record) {
  std::string text;
  if (!google::protobuf::util::MessageToJsonString(record, &text).ok()) {
    return Error(v1::DATA_INVALID, "a subject's name is not UTF-8");
  }
  return file_ << text << '\n' ? absl::OkStatus() : FileError("write", path_);
}

absl::Status WeightsWriter::Commit() {
  return file_.flush() ? CommitFile(temporary_, path_) : FileError("write", path_);
}

}  // namespace facespace
