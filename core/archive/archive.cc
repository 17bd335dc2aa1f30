#include "core/archive/archive.h"

#include <bit>
#include <string>

#include "absl/cleanup/cleanup.h"
#include "core/base/file.h"
#include "core/base/hash.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::string_view kMagic = "facespace archive\n";
constexpr uint32_t kVersion = 2;
constexpr size_t kChecksumBytes = 8;
constexpr size_t kMaxRecordBytes = kMaxModelBytes + (1 << 20);

std::string ComputeChecksum(std::string_view bytes) {
  return ComputeSha256(bytes).substr(0, kChecksumBytes);
}

std::string_view AsBytes(const uint32_t& number) {
  return {reinterpret_cast<const char*>(&number), sizeof(number)};
}

// Grows `bytes` as data arrives, so a corrupt length causes no large allocation.
bool ReadExactly(std::FILE* file, size_t count, std::string& bytes) {
  bytes.clear();
  while (bytes.size() < count) {
    const size_t step = std::min<size_t>(count - bytes.size(), 1 << 20);
    bytes.resize(bytes.size() + step);
    if (std::fread(bytes.data() + bytes.size() - step, 1, step, file) != step) return false;
  }
  return true;
}

}  // namespace

absl::Status WriteArchive(std::FILE* file, const std::filesystem::path& path,
                          const std::function<absl::Status(const RecordSink&)>& produce,
                          const RecordCodec& codec) {
  const auto put = [&](std::string_view bytes) {
    return std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size();
  };
  int64_t count = 0;
  std::string plaintext;
  std::string buffer;
  const RecordSink sink = [&](const v1::Record& record) {
    record.SerializeToString(&plaintext);
    const std::string_view bytes =
        codec.Encode({RecordLocation::Field::kArchiveRecord, count++}, plaintext, buffer);
    const auto size = static_cast<uint32_t>(bytes.size());
    const bool written = put(AsBytes(size)) && put(bytes) && put(ComputeChecksum(bytes));
    return written ? absl::OkStatus() : FileError("write", path);
  };
  if (!put(kMagic) || !put(AsBytes(kVersion))) return FileError("write", path);
  FS_RETURN_IF_ERROR(produce(sink));
  v1::Record end;
  end.set_record_count(count);
  FS_RETURN_IF_ERROR(sink(end));
  return std::fflush(file) == 0 ? absl::OkStatus() : FileError("write", path);
}

absl::Status ReadArchive(const std::filesystem::path& path, const RecordSink& sink,
                         const RecordCodec& codec) {
  std::FILE* const file = std::fopen(path.c_str(), "rbe");
  if (file == nullptr) return FileError("read", path);
  const absl::Cleanup close_file = [file] { std::fclose(file); };
  const auto invalid = [&](std::string_view reason) {
    if (std::ferror(file) != 0) return FileError("read", path);
    return Error(v1::DATA_INVALID, path.string(), " ", reason);
  };

  std::string bytes;
  uint32_t number = 0;
  if (!ReadExactly(file, kMagic.size(), bytes) || bytes != kMagic ||
      std::fread(&number, sizeof(number), 1, file) != 1) {
    return invalid("is not a facespace backup or export");
  }
  if (number > kVersion) {
    return Error(v1::FORMAT_TOO_NEW, path.string(), " was written by a later release of facespace");
  }
  v1::Record record;
  std::string checksum;
  std::string buffer;
  for (int64_t count = 0;; ++count) {
    if (std::fread(&number, sizeof(number), 1, file) != 1 || number > kMaxRecordBytes ||
        !ReadExactly(file, number, bytes) || !ReadExactly(file, kChecksumBytes, checksum)) {
      return invalid("is cut short or damaged");
    }
    const auto corrupt = [&] { return invalid(Cat("is damaged at record ", count + 1)); };
    if (checksum != ComputeChecksum(bytes)) return corrupt();
    const auto plaintext =
        codec.Decode({RecordLocation::Field::kArchiveRecord, count}, bytes, buffer);
    if (!plaintext.ok())
      return Annotate(plaintext.status(), Cat(path.string(), ", record ", count + 1));
    const v1::Record::KindCase previous_kind = record.kind_case();
    if (!record.ParseFromArray(plaintext->data(), static_cast<int>(plaintext->size())) ||
        record.kind_case() < previous_kind || record.has_head() != (count == 0)) {
      return corrupt();
    }
    if (record.has_record_count()) {
      return record.record_count() == count ? absl::OkStatus() : invalid("lacks some records");
    }
    FS_RETURN_IF_ERROR(sink(record));
  }
}

void ArchiveScopeDetector::Add(const v1::Record& record) {
  if (record.has_head()) kind_ = record.head().archive_kind();
  if (record.has_gallery()) {
    gallery_ = record.gallery().name();
    ++gallery_count_;
  }
  is_backup_ = is_backup_ || kind_ == v1::ARCHIVE_KIND_BACKUP || gallery_count_ > 1 ||
               record.has_key() || record.has_audit();
}

ArchiveScope ArchiveScopeDetector::GetScope() const {
  return is_backup_ ? ArchiveScope() : ArchiveScope{.is_export = true, .gallery = gallery_};
}

absl::StatusOr<ArchiveScope> ReadArchiveScope(const std::filesystem::path& path,
                                              const RecordCodec& codec) {
  ArchiveScopeDetector detector;
  const auto inspect = [&](const v1::Record& record) {
    detector.Add(record);
    return detector.is_final() ? absl::CancelledError() : absl::OkStatus();
  };
  absl::Status status = ReadArchive(path, inspect, codec);
  if (!status.ok() && !absl::IsCancelled(status)) return status;
  return detector.GetScope();
}

}  // namespace facespace
