// Lists the image file directories (IFDs) of a TIFF file. libtiff cannot be used for this, because
// it rejects the directories of several camera raw formats as malformed. Thread-safe.

#ifndef FACESPACE_CORE_IMAGE_TIFF_DIRECTORIES_H_
#define FACESPACE_CORE_IMAGE_TIFF_DIRECTORIES_H_

#include <cstdint>
#include <string_view>
#include <vector>

namespace facespace {

struct TiffDirectory {
  uint64_t offset = 0;
  bool is_sub_ifd = false;
  bool is_preview = false;     // Marked as a reduced-resolution version of another image.
  bool is_camera_raw = false;  // Has a DNG version, a sensor colour space or a raw compression.
};

// Returns each directory followed by its SubIFDs, in page order. Skips what lies outside `file`.
std::vector<TiffDirectory> ListTiffDirectories(std::string_view file);

}  // namespace facespace

#endif  // FACESPACE_CORE_IMAGE_TIFF_DIRECTORIES_H_
