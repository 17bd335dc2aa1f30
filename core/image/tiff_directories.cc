#include "core/image/tiff_directories.h"

#include <tiff.h>

#include <algorithm>
#include <array>

namespace facespace {
namespace {

// Raw files have fewer than ten. The limit also ends a cycle of offsets.
constexpr size_t kMaxTiffDirectories = 32;

constexpr uint64_t kPhotometricLinearRaw = 34892;
// Sony, Epson and Samsung (three), Nikon, Kodak (two) and Pentax.
constexpr std::array<uint64_t, 8> kRawCompressions = {32767, 32769, 32770, 32772,
                                                      34713, 262,   65000, 65535};

class TiffDirectoryReader {
 public:
  explicit TiffDirectoryReader(std::string_view file)
      : file_(file),
        little_endian_(file.starts_with("II")),
        word_bytes_(Load(2, 2) == TIFF_VERSION_BIG ? 8 : 4) {}

  std::vector<TiffDirectory> Read() && {
    ReadChain(Load(word_bytes_, word_bytes_), /*is_sub_ifd=*/false);
    return std::move(directories_);
  }

 private:
  // Returns 0 for an integer that is not wholly in the file.
  uint64_t Load(uint64_t offset, size_t size) const {
    if (offset > file_.size() || size > file_.size() - offset) return 0;
    uint64_t value = 0;
    for (size_t i = 0; i < size; ++i) {
      value =
          value << 8 | static_cast<uint8_t>(file_[offset + (little_endian_ ? size - 1 - i : i)]);
    }
    return value;
  }

  // An entry is a 16-bit tag, a 16-bit type, a count, and the values or their offset.
  uint64_t LoadValueCount(uint64_t entry) const { return Load(entry + 4, word_bytes_); }

  uint64_t LoadValue(uint64_t entry, uint64_t index) const {
    const uint64_t type = Load(entry + 2, 2);
    size_t size = type == TIFF_SHORT ? 2 : 4;
    if (type == TIFF_LONG8 || type == TIFF_IFD8) size = 8;
    const uint64_t field = entry + 4 + word_bytes_;
    const bool is_inline = LoadValueCount(entry) <= word_bytes_ / size;
    return Load((is_inline ? field : Load(field, word_bytes_)) + index * size, size);
  }

  void ReadEntry(uint64_t entry, size_t directory_index) {
    const uint64_t tag = Load(entry, 2);
    const uint64_t value = LoadValue(entry, 0);
    TiffDirectory& directory = directories_[directory_index];
    directory.is_preview |= tag == TIFFTAG_SUBFILETYPE && (value & FILETYPE_REDUCEDIMAGE) != 0;
    directory.is_camera_raw |=
        tag == TIFFTAG_DNGVERSION ||
        (tag == TIFFTAG_PHOTOMETRIC &&
         (value == PHOTOMETRIC_CFA || value == kPhotometricLinearRaw)) ||
        (tag == TIFFTAG_COMPRESSION && std::ranges::contains(kRawCompressions, value));
    if (tag != TIFFTAG_SUBIFD) return;
    for (uint64_t i = 0; i < std::min<uint64_t>(LoadValueCount(entry), kMaxTiffDirectories); ++i) {
      ReadChain(LoadValue(entry, i), /*is_sub_ifd=*/true);
    }
  }

  void ReadChain(uint64_t offset, bool is_sub_ifd) {
    const size_t count_bytes = word_bytes_ == 8 ? 8 : 2;
    const size_t entry_bytes = 4 + 2 * word_bytes_;
    while (offset != 0 && offset < file_.size() && directories_.size() < kMaxTiffDirectories) {
      const size_t index = directories_.size();
      directories_.push_back({.offset = offset, .is_sub_ifd = is_sub_ifd});
      const uint64_t entry_count = std::min<uint64_t>(Load(offset, count_bytes), 4096);
      offset += count_bytes;
      for (uint64_t i = 0; i < entry_count; ++i, offset += entry_bytes) ReadEntry(offset, index);
      offset = Load(offset, word_bytes_);
    }
  }

  std::string_view file_;
  bool little_endian_;
  size_t word_bytes_;  // Of an offset: 4, or 8 in BigTIFF.
  std::vector<TiffDirectory> directories_;
};

}  // namespace

std::vector<TiffDirectory> ListTiffDirectories(std::string_view file) {
  return TiffDirectoryReader(file).Read();
}

}  // namespace facespace
