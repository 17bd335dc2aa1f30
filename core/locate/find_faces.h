// Decodes an image, detects its faces and crops them. Thread-safe.

#ifndef FACESPACE_CORE_LOCATE_FIND_FACES_H_
#define FACESPACE_CORE_LOCATE_FIND_FACES_H_

#include <array>
#include <optional>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/cancellation.h"
#include "core/image/codec.h"
#include "core/image/grey_image.h"
#include "core/locate/crop.h"

namespace facespace {

// The lowest value of ImageInput::min_face_px.
inline constexpr int kAbsoluteMinFacePx = 16;

// Coordinates refer to the full-size image after its orientation is applied.
struct ImageInput {
  // File contents (not owned), grey pixels, or the full-size pixels of a colour image.
  std::variant<std::string_view, GreyImage, DecodedImage> image;
  // Selects the face in this box. A FoundFace::box selects exactly that face and crop again.
  std::optional<Box> box{};
  std::optional<std::array<Point, 2>> eyes{};  // Selects the face with these eye centres.
  CancellationToken cancellation{};            // Polled during decoding and detection.
  int min_face_px = 0;  // The side of the smallest face to search for. 0 selects it by image size.
};

struct FoundFace {
  Box box;
  std::optional<Landmarks> landmarks;  // In image coordinates. Absent for an aligned input.
  float confidence = 1;                // In [0, 1].
  Crop crop;
};

struct FoundFaces {
  Size image_size;
  std::vector<FoundFace> faces;  // Largest first. An aligned input has exactly one.
};

// Uses the built-in detector. Fails as DecodeImage does, or with INVALID_REQUEST if `input.box` or
// `input.eyes` is outside the image, or `input.min_face_px` is out of range.
absl::StatusOr<FoundFaces> FindFaces(InputKind kind, ImageInput input);

// The highest-scoring face that spans at least a third of the shorter side of an aligned image.
struct MainFace {
  Landmarks landmarks;  // If `found` is false, the mean landmarks scaled to fill the image.
  bool found = false;
};
MainFace FindMainFace(const GreyImage& image);

// Returns `crop`, with the landmarks of its main face if it had none.
Crop EnsureLandmarks(Crop crop);

enum class FaceChoice { kOnly, kLargest, kCentral };

// Fails with NO_FACE or, for kOnly, with SEVERAL_FACES and the boxes in the message.
absl::StatusOr<FoundFace> ChooseFace(FoundFaces found, FaceChoice choice);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_FIND_FACES_H_
