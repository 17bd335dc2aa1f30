#include "client/cli/frame_reader.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "absl/strings/ascii.h"
#include "core/base/file.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

constexpr size_t kUnknownEnd = std::string::npos;
constexpr size_t kReadSizeBytes = size_t{64} << 10;
constexpr std::string_view kJpegSignature = "\xFF\xD8\xFF";
constexpr std::string_view kPngSignature = "\x89PNG\r\n\x1A\n";

// A phone photo in the Multi-Picture Format is followed by auxiliary JPEGs, such as a gain map.
// Its MPF segment lists their sizes as 32-bit integers of either byte order.
bool IsListedInMpfSegment(std::string_view segment, size_t image_size) {
  std::string bytes;
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(image_size >> shift);
  return segment.contains(bytes) || segment.contains(std::string(bytes.rbegin(), bytes.rend()));
}

}  // namespace

FrameReader::FrameReader(const std::filesystem::path& path)
    : path_(path), descriptor_(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY)) {
  if (descriptor_ < 0) status_ = FileError("read", path_);
}

FrameReader::~FrameReader() {
  if (descriptor_ >= 0) close(descriptor_);
}

bool FrameReader::Fill(size_t size) {
  while (buffer_.size() < size && !at_end_ && status_.ok()) {
    if (buffer_.size() > kMaxImageBytes) {
      status_ = Error(v1::IMAGE_TOO_LARGE, path_.string(), " has an image over the limit of ",
                      kMaxImageBytes >> 20, " MiB");
      break;
    }
    char block[kReadSizeBytes];
    const ssize_t count = read(descriptor_, block, sizeof(block));
    if (count < 0 && errno != EINTR) status_ = FileError("read", path_);
    if (count > 0) buffer_.append(block, count);
    at_end_ = count == 0;
  }
  return buffer_.size() >= size;
}

bool FrameReader::HasBytesAt(size_t offset, std::string_view bytes) {
  return Fill(offset + bytes.size()) && buffer_.compare(offset, bytes.size(), bytes) == 0;
}

size_t FrameReader::ReadInteger(size_t offset, int byte_count, bool big_endian) const {
  size_t value = 0;
  for (int i = 0; i < byte_count; ++i) {
    value =
        value << 8 | static_cast<uint8_t>(buffer_[offset + (big_endian ? i : byte_count - 1 - i)]);
  }
  return value;
}

// Skips marker segments by their lengths, since an Exif thumbnail has SOI and EOI markers too.
size_t FrameReader::FindJpegEnd() {
  for (size_t offset = 2; Fill(offset + 2);) {
    if (buffer_[offset] != '\xFF') {
      offset = std::min(buffer_.find('\xFF', offset), buffer_.size());
      continue;
    }
    const auto marker = static_cast<uint8_t>(buffer_[offset + 1]);
    if (marker == 0xD9) return offset + 2;  // EOI.
    if (marker == 0xD8) return offset;      // The next frame's SOI: this one lacks its EOI.
    // Byte stuffing, fill bytes and restart markers have no length field.
    if (marker < 0xC0 || marker == 0xFF || (marker >= 0xD0 && marker <= 0xD7)) {
      ++offset;
      continue;
    }
    if (!Fill(offset + 4)) break;
    const size_t length = ReadInteger(offset + 2, 2, /*big_endian=*/true);
    if (marker == 0xE2 && HasBytesAt(offset + 4, "MPF") && Fill(offset + 2 + length)) {
      mpf_segment_ = buffer_.substr(offset + 2, length);
    }
    offset += 2 + length;
  }
  return kUnknownEnd;
}

size_t FrameReader::FindPngEnd() {
  for (size_t offset = kPngSignature.size(); Fill(offset + 12);) {
    if (HasBytesAt(offset + 4, "IEND")) return offset + 12;
    offset += 12 + ReadInteger(offset, 4, /*big_endian=*/true);
  }
  return kUnknownEnd;
}

size_t FrameReader::FindPnmEnd() {
  size_t offset = 2;
  size_t fields[3] = {};  // Width, height and the maximum sample value.
  for (size_t& field : fields) {
    for (bool in_comment = false; Fill(offset + 1); ++offset) {
      const char byte = buffer_[offset];
      in_comment = byte == '#' || (in_comment && byte != '\n' && byte != '\r');
      if (!in_comment && !absl::ascii_isspace(byte)) break;
    }
    for (; Fill(offset + 1) && absl::ascii_isdigit(buffer_[offset]); ++offset) {
      field = std::min<size_t>(10 * field + (buffer_[offset] - '0'), kMaxImageBytes);
    }
    if (field == 0) return kUnknownEnd;
  }
  if (HasBytesAt(offset, "\r\n")) ++offset;
  return offset + 1 +
         fields[0] * fields[1] * (buffer_[1] == '6' ? 3 : 1) * (fields[2] > 255 ? 2 : 1);
}

size_t FrameReader::FindImageEnd() {
  if (HasBytesAt(0, kJpegSignature)) return FindJpegEnd();
  if (HasBytesAt(0, kPngSignature)) return FindPngEnd();
  if (HasBytesAt(0, "P5") || HasBytesAt(0, "P6")) return FindPnmEnd();
  if (HasBytesAt(0, "RIFF") && HasBytesAt(8, "WEBP")) {
    return 8 + ReadInteger(4, 4, /*big_endian=*/false);
  }
  if (HasBytesAt(0, "BM") && Fill(6)) {
    // Some writers store a wrong file size, so it is trusted only if another BMP starts there.
    const size_t size = ReadInteger(2, 4, /*big_endian=*/false);
    if (size > 0 && HasBytesAt(size, "BM")) return size;
  }
  return kUnknownEnd;
}

bool FrameReader::SkipToNextImage() {
  // A short signature is accepted only directly after a frame, where it cannot be a coincidence.
  for (const std::string_view signature : {"P5", "P6", "BM", "RIFF"}) {
    if (HasBytesAt(0, signature)) return true;
  }
  size_t offset = 0;
  for (; Fill(offset + 1); ++offset) {
    const char byte = buffer_[offset];
    if (byte == kJpegSignature[0] && HasBytesAt(offset, kJpegSignature)) break;
    if (byte == kPngSignature[0] && HasBytesAt(offset, kPngSignature)) break;
    if (byte != '\0' && !absl::ascii_isspace(byte)) ++skipped_bytes_;
  }
  buffer_.erase(0, offset);
  return !buffer_.empty();
}

absl::StatusOr<std::optional<std::string>> FrameReader::ReadFrame() {
  const std::string previous_mpf_segment = std::exchange(mpf_segment_, {});
  while (std::exchange(is_first_frame_, false) || SkipToNextImage()) {
    const size_t end = FindImageEnd();
    Fill(end);
    FS_RETURN_IF_ERROR(status_);
    std::string frame = buffer_.substr(0, end);
    buffer_.erase(0, end);
    // The segment also lists the size of its own image, which the next frame may share.
    if (frame.size() == frame_size_ || !IsListedInMpfSegment(previous_mpf_segment, frame.size())) {
      frame_size_ = frame.size();
      return frame;
    }
    mpf_segment_.clear();
  }
  FS_RETURN_IF_ERROR(status_);
  return std::nullopt;
}

}  // namespace facespace
