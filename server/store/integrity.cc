#include "server/store/integrity.h"

#include <endian.h>
#include <libdeflate.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>

namespace facespace {
namespace {

uint32_t LoadBigEndian32(std::string_view bytes, size_t offset) {
  uint32_t value = 0;
  std::memcpy(&value, &bytes[offset], sizeof(value));
  return be32toh(value);
}

// A chunk is a 4-byte length, a 4-byte type, the data, and a CRC-32 of the type and the data.
bool IsIntactPng(std::string_view png) {
  constexpr std::string_view kSignature = "\x89PNG\r\n\x1A\n";
  constexpr size_t kChunkOverheadBytes = 12;
  if (!png.starts_with(kSignature)) return false;
  png.remove_prefix(kSignature.size());
  while (png.size() >= kChunkOverheadBytes) {
    const size_t length = LoadBigEndian32(png, 0);
    if (length > png.size() - kChunkOverheadBytes ||
        libdeflate_crc32(0, &png[4], 4 + length) != LoadBigEndian32(png, 8 + length)) {
      return false;
    }
    if (png.substr(4, 4) == "IEND") return true;
    png.remove_prefix(kChunkOverheadBytes + length);
  }
  return false;
}

}  // namespace

std::optional<std::string_view> FindFaceCorruption(const v1::FaceRecord& face, int dimensions) {
  if (face.has_crop() && face.crop().empty()) return "its crop is missing";
  if (face.has_crop() && !IsIntactPng(face.crop())) return "its crop fails its checksum";
  if (face.weights_size() != dimensions ||
      !std::ranges::all_of(face.weights(), [](float weight) { return std::isfinite(weight); })) {
    return "its weights are missing or not finite";
  }
  return std::nullopt;
}

}  // namespace facespace
