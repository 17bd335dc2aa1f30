// Draws face boxes and labels on an image. Thread-safe.

#ifndef FACESPACE_CORE_LOCATE_ANNOTATE_H_
#define FACESPACE_CORE_LOCATE_ANNOTATE_H_

#include <span>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "core/image/grey_image.h"

namespace facespace {

struct Annotation {
  Box box;               // In the full-size image after its orientation is applied.
  std::string label;     // Arbitrary bytes, passed through ToAsciiLabel.
  bool matched = false;  // Drawn in green if true, and otherwise in amber.
};

// Decodes `image_file` in colour, draws `annotations` and returns a PNG file. Fails as DecodeImage
// does.
absl::StatusOr<std::string> AnnotateImage(std::string_view image_file,
                                          std::span<const Annotation> annotations);

// Converts `label` to at most 40 printable ASCII characters, which are all that the font has. Other
// scripts are transliterated ("Zoë Чехова" gives "Zoe Cehova"), and the rest becomes '?'.
std::string ToAsciiLabel(std::string_view label);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_ANNOTATE_H_
