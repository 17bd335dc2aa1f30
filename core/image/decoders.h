// One decoder for each file format, and their shared helpers. Thread-safe.

#ifndef FACESPACE_CORE_IMAGE_DECODERS_H_
#define FACESPACE_CORE_IMAGE_DECODERS_H_

#include <cstdint>
#include <memory>
#include <string_view>

#include "absl/status/status.h"
#include "core/base/unicode.h"
#include "core/image/raster_builder.h"
#include "proto/errors.h"

namespace facespace {

// Each follows the protocol of RasterBuilder. It fails with IMAGE_DAMAGED if pixel data is missing
// or invalid, and with IMAGE_FORMAT_UNSUPPORTED for a valid variant that it cannot decode.
absl::Status DecodeAvif(std::string_view file, RasterBuilder& builder);
absl::Status DecodeBmp(std::string_view file, RasterBuilder& builder);
absl::Status DecodeGif(std::string_view file, RasterBuilder& builder);
absl::Status DecodeHeic(std::string_view file, RasterBuilder& builder);
absl::Status DecodeJpeg(std::string_view file, RasterBuilder& builder);
absl::Status DecodeNetpbm(std::string_view file, RasterBuilder& builder);
absl::Status DecodePng(std::string_view file, RasterBuilder& builder);
absl::Status DecodeTiff(std::string_view file, RasterBuilder& builder);
absl::Status DecodeWebp(std::string_view file, RasterBuilder& builder);

inline absl::Status MakeDamagedError(std::string_view format, std::string_view detail) {
  return Error(v1::IMAGE_DAMAGED, "the ", format, " file is cut short or damaged (",
               EscapeForTerminal(detail), ")");
}

inline absl::Status MakeUnsupportedVariantError(std::string_view format, std::string_view detail) {
  return Error(v1::IMAGE_FORMAT_UNSUPPORTED, "this variant of ", format, " is not supported (",
               EscapeForTerminal(detail), "); convert it to an 8-bit JPEG or PNG");
}

// `format` completes "the file is ...".
inline absl::Status MakeUnsupportedFormatError(std::string_view format) {
  return Error(v1::IMAGE_FORMAT_UNSUPPORTED, "the file is ", format,
               "; send JPEG, PNG, WebP, HEIC, AVIF, GIF, BMP, TIFF or PGM");
}

// Moves up to `size` bytes from the front of `input` to `output`, and returns their count.
inline size_t ConsumeBytes(std::string_view& input, void* output, size_t size) {
  const size_t count = input.copy(static_cast<char*>(output), size);
  input.remove_prefix(count);
  return count;
}

inline const uint8_t* AsBytes(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

// Takes ownership of an object that a C library allocated.
template <typename T, typename Deleter>
std::unique_ptr<T, Deleter> WrapUnique(T* object, Deleter deleter) {
  return {object, deleter};
}

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_DECODERS_H_
