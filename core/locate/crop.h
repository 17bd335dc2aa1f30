// Face crops: the input of every model, and the form in which faces are stored. Thread-safe.

#ifndef FACESPACE_CORE_LOCATE_CROP_H_
#define FACESPACE_CORE_LOCATE_CROP_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "core/image/codec.h"
#include "core/image/grey_image.h"

namespace facespace {

// The input that a model expects: pre-aligned face images, or photos that need face detection.
enum class InputKind { kAligned, kPhoto };

// The four eye corners, the base of the nose, and the two mouth corners. Each group is ordered left
// to right in the image.
using Landmarks = std::array<Point, 7>;

// Returns the midpoint of each eye's corners, ordered left to right in the image.
std::array<Point, 2> GetEyeCentres(const Landmarks& landmarks);

// The geometry of a crop from a photo. Stored crops depend on it, so it never changes.
inline constexpr Size kCropSize{128, 160};
inline constexpr float kCropEyeSpacingPx = 44;
inline constexpr std::array<Point, 2> kCropEyes{{{41.5F, 72}, {85.5F, 72}}};

// An aligned input with a longer side than this is downscaled to it.
inline constexpr int kMaxAlignedSidePx = 512;

// For a photo, the whole head, warped so that the eye centres are at kCropEyes. For an aligned
// input, the image itself, limited to kMaxAlignedSidePx. Not normalised, and independent of models.
struct Crop {
  GreyImage image;                     // The luma.
  std::optional<Landmarks> landmarks;  // In `image` coordinates. Always set for a photo.
  Chroma chroma{};                     // Of the size of `image`. Empty for a grey crop.
  // The photo's corners in `image` coordinates, clockwise. Set only if the crop extends beyond
  // them.
  std::optional<std::array<Point, 4>> photo_corners{};
  bool operator==(const Crop&) const = default;
};

// Returns interleaved 8-bit RGB of the size of `crop.image`. A grey crop gives equal channels.
std::vector<uint8_t> GetRgbPixels(const Crop& crop);

// Returns 255 for each pixel that lay outside the photo, and 0 for the others. A crop from a
// version 1 store does not record this, and gives all zeros.
GreyImage ComputeOutsideMask(const Crop& crop);

// Returns the memory that the pixels of `crop` occupy.
size_t CountCropBytes(const Crop& crop);

Crop CropAligned(GreyImage image);

// `box` must lie within `file.image`.
Crop CropAligned(DecodedImage file, const Box& box);

// The eye centres must differ. Pixels outside `photo` replicate its border.
Crop CropPhoto(const GreyImage& photo, const Landmarks& landmarks, const Chroma& chroma = {});

// Treats an aligned input as a photo, with its colour.
Crop CropPhoto(const Crop& aligned, const Landmarks& landmarks);

// Encodes all of `crop` as a grey or RGB PNG file, without loss. FindFaces returns the same crop
// for that file, so exported crops train and enrol exactly as the original photos do.
std::string SerializeCrop(const Crop& crop);
absl::StatusOr<Crop> ParseCrop(std::string_view bytes);

// ParseCrop, for a file that DecodeReduced has decoded at its full size.
Crop RestoreCrop(DecodedImage file);

// Returns the landmarks that SerializeCrop stored in `file`, or nullopt if it has no valid ones.
std::optional<Landmarks> ParseLandmarkNote(const DecodedImage& file);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_CROP_H_
