#include "core/locate/crop.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <span>
#include <utility>

#include "core/image/colour.h"
#include "core/image/transform.h"
#include "core/locate/similarity_transform.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// The note in a crop file is a list of sections. Each is a keyword, then a space and a number for
// each coordinate.
constexpr std::string_view kLandmarksKeyword = "landmarks";
constexpr std::string_view kPhotoCornersKeyword = " photo";

Point ClampToCrop(Point point) {
  return {std::clamp(point.x, 0.0F, kCropSize.width - 1.0F),
          std::clamp(point.y, 0.0F, kCropSize.height - 1.0F)};
}

void AppendNoteSection(std::string_view keyword, std::span<const Point> points, std::string& note) {
  note += keyword;
  for (const Point point : points) {
    for (const float value : {point.x, point.y}) {
      char digits[32] = " ";
      note.append(digits, std::to_chars(digits + 1, std::end(digits), value).ptr);
    }
  }
}

template <size_t kPointCount>
std::optional<std::array<Point, kPointCount>> ParseNoteSection(std::string_view keyword,
                                                               std::string_view note) {
  const size_t position = note.find(keyword);
  if (position == std::string_view::npos) return std::nullopt;
  const char* next = note.data() + position + keyword.size();
  const char* const end = note.data() + note.size();
  std::array<Point, kPointCount> points;
  for (Point& point : points) {
    for (float* value : {&point.x, &point.y}) {
      if (next == end) return std::nullopt;
      const auto [rest, error] = std::from_chars(next + 1, end, *value);
      if (error != std::errc() || !std::isfinite(*value)) return std::nullopt;
      next = rest;
    }
  }
  return points;
}

// Returns whether `point` is outside the convex polygon with these clockwise corners.
bool IsOutside(const std::array<Point, 4>& corners, Point point) {
  for (size_t i = 0; i < corners.size(); ++i) {
    const Point from = corners[i];
    const Point to = corners[(i + 1) % corners.size()];
    if ((to.x - from.x) * (point.y - from.y) < (to.y - from.y) * (point.x - from.x)) return true;
  }
  return false;
}

std::optional<std::array<Point, 4>> FindPhotoCorners(const GreyImage& photo,
                                                     const SimilarityTransform& to_crop) {
  const float right = photo.width - 0.5F;
  const float bottom = photo.height - 0.5F;
  const std::array corners{to_crop(Point{-0.5F, -0.5F}), to_crop(Point{right, -0.5F}),
                           to_crop(Point{right, bottom}), to_crop(Point{-0.5F, bottom})};
  for (const float y : {0.0F, kCropSize.height - 1.0F}) {
    for (const float x : {0.0F, kCropSize.width - 1.0F}) {
      if (IsOutside(corners, {x, y})) return corners;
    }
  }
  return std::nullopt;
}

// Samples at half the crop's resolution, at which most photos store their chroma.
Chroma WarpChroma(const Chroma& chroma, const SimilarityTransform& to_photo) {
  if (chroma.empty()) return {};
  const SimilarityTransform to_plane =
      MakeScalingTransform(1.0F / chroma.step_px) * to_photo * MakeScalingTransform(2);
  const auto warp_plane = [&](const GreyImage& plane) {
    return Resize(Warp(plane, to_plane, {kCropSize.width / 2, kCropSize.height / 2}), kCropSize);
  };
  return {warp_plane(chroma.cb), warp_plane(chroma.cr)};
}

// `box` is the part of the image of `chroma` that `crop` shows.
void AddChroma(const Chroma& chroma, const Box& box, Crop& crop) {
  crop.chroma = ResizeChroma(chroma, box, {crop.image.width, crop.image.height});
  NormalizeChroma(crop.image, crop.chroma);
}

}  // namespace

std::array<Point, 2> GetEyeCentres(const Landmarks& landmarks) {
  const auto get_midpoint = [](Point a, Point b) {
    return Point{(a.x + b.x) / 2, (a.y + b.y) / 2};
  };
  return {get_midpoint(landmarks[0], landmarks[1]), get_midpoint(landmarks[2], landmarks[3])};
}

std::vector<uint8_t> GetRgbPixels(const Crop& crop) { return ComposeRgb(crop.image, crop.chroma); }

GreyImage ComputeOutsideMask(const Crop& crop) {
  GreyImage mask = MakeBlankImage({crop.image.width, crop.image.height});
  if (!crop.photo_corners) return mask;
  uint8_t* pixel = mask.pixels.data();
  for (int y = 0; y < mask.height; ++y) {
    for (int x = 0; x < mask.width; ++x) {
      *pixel++ = IsOutside(*crop.photo_corners, {1.0F * x, 1.0F * y}) ? 255 : 0;
    }
  }
  return mask;
}

size_t CountCropBytes(const Crop& crop) {
  return crop.image.pixels.size() + crop.chroma.cb.pixels.size() + crop.chroma.cr.pixels.size();
}

Crop CropAligned(GreyImage image) {
  const int64_t side = std::max(image.width, image.height);
  if (side <= kMaxAlignedSidePx) return {std::move(image), std::nullopt};
  const auto scale_length = [side](int64_t length) {
    return std::max<int>(1, (length * kMaxAlignedSidePx + side / 2) / side);
  };
  return {Resize(image, {scale_length(image.width), scale_length(image.height)}), std::nullopt};
}

Crop CropAligned(DecodedImage file, const Box& box) {
  const bool is_whole = box == Box{0, 0, file.image.width, file.image.height};
  Crop crop = CropAligned(is_whole ? std::move(file.image) : CropImage(file.image, box));
  AddChroma(file.chroma, box, crop);
  return crop;
}

Crop CropPhoto(const GreyImage& photo, const Landmarks& landmarks, const Chroma& chroma) {
  const SimilarityTransform to_photo =
      SimilarityTransform::FromPointPairs(kCropEyes, GetEyeCentres(landmarks));
  Landmarks in_crop = to_photo.Inverse()(landmarks);
  for (Point& point : in_crop) point = ClampToCrop(point);
  Crop crop{Warp(photo, to_photo, kCropSize), in_crop, WarpChroma(chroma, to_photo),
            FindPhotoCorners(photo, to_photo.Inverse())};
  NormalizeChroma(crop.image, crop.chroma);
  return crop;
}

Crop CropPhoto(const Crop& aligned, const Landmarks& landmarks) {
  return CropPhoto(aligned.image, landmarks, aligned.chroma);
}

std::string SerializeCrop(const Crop& crop) {
  // Compression would cost more than the rest of enrolling an aligned input.
  PngOptions options{.compress = crop.landmarks.has_value()};
  if (crop.landmarks) AppendNoteSection(kLandmarksKeyword, *crop.landmarks, options.note);
  if (crop.photo_corners)
    AppendNoteSection(kPhotoCornersKeyword, *crop.photo_corners, options.note);
  return EncodeColourPng(crop.image, crop.chroma, options);
}

std::optional<Landmarks> ParseLandmarkNote(const DecodedImage& file) {
  // An editor that resizes a crop may keep its note, which is then invalid.
  if (file.full_size != kCropSize) return std::nullopt;
  const std::optional<Landmarks> landmarks =
      ParseNoteSection<std::tuple_size_v<Landmarks>>(kLandmarksKeyword, file.note);
  const auto is_in_crop = [](Point point) { return point == ClampToCrop(point); };
  if (!landmarks || !std::ranges::all_of(*landmarks, is_in_crop)) return std::nullopt;
  const std::array<Point, 2> eyes = GetEyeCentres(*landmarks);
  for (size_t i = 0; i < eyes.size(); ++i) {
    if (std::abs(ToComplex(eyes[i]) - ToComplex(kCropEyes[i])) > 1) return std::nullopt;
  }
  return landmarks;
}

Crop RestoreCrop(DecodedImage file) {
  const std::optional<Landmarks> landmarks = ParseLandmarkNote(file);
  Crop crop{std::move(file.image), landmarks};
  AddChroma(file.chroma, {0, 0, crop.image.width, crop.image.height}, crop);
  if (landmarks) crop.photo_corners = ParseNoteSection<4>(kPhotoCornersKeyword, file.note);
  return crop;
}

absl::StatusOr<Crop> ParseCrop(std::string_view bytes) {
  FS_ASSIGN_OR_RETURN(DecodedImage file, DecodeReduced(bytes, 0));
  return RestoreCrop(std::move(file));
}

}  // namespace facespace
