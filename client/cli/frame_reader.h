// Splits a byte stream of concatenated image files into frames.

#ifndef FACESPACE_CLIENT_CLI_FRAME_READER_H_
#define FACESPACE_CLIENT_CLI_FRAME_READER_H_

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace facespace {

// Finds the end of each JPEG, PNG, WebP, BMP or binary PNM image from its structure, without
// decoding it, so a frame from a live pipe is returned as soon as it is complete. Input in any
// other format is one frame. Not thread-safe.
class FrameReader {
 public:
  // The path "-" is standard input.
  explicit FrameReader(const std::filesystem::path& path);
  FrameReader(const FrameReader&) = delete;
  FrameReader& operator=(const FrameReader&) = delete;
  ~FrameReader();

  // Returns the next frame, or nullopt at the end of the input. The first call always returns a
  // frame, which may be empty. Fails with a file error or IMAGE_TOO_LARGE.
  absl::StatusOr<std::optional<std::string>> ReadFrame();

  // Bytes between or after frames that belong to no image, excluding zeros and white space.
  size_t skipped_bytes() const { return skipped_bytes_; }

 private:
  // Reads until `buffer_` has `size` bytes. Returns false at the end of the input or on an error.
  bool Fill(size_t size);
  bool HasBytesAt(size_t offset, std::string_view bytes);
  size_t ReadInteger(size_t offset, int byte_count, bool big_endian) const;

  // Each returns the length of the image at the start of `buffer_`, or npos if it has no known end.
  size_t FindImageEnd();
  size_t FindJpegEnd();
  size_t FindPngEnd();
  size_t FindPnmEnd();

  // Discards bytes up to the next image. Returns false if there is none.
  bool SkipToNextImage();

  const std::filesystem::path path_;
  const int descriptor_;
  absl::Status status_;
  std::string buffer_;
  bool is_first_frame_ = true;
  bool at_end_ = false;
  size_t skipped_bytes_ = 0;
  size_t frame_size_ = 0;    // Of the frame that was returned last.
  std::string mpf_segment_;  // Of the JPEG that FindJpegEnd parsed last.
};

}  // namespace facespace

#endif  // FACESPACE_CLIENT_CLI_FRAME_READER_H_
