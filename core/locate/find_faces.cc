#include "core/locate/find_faces.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <new>
#include <opencv2/core.hpp>
#include <utility>

#include "core/image/codec.h"
#include "core/image/raster.h"
#include "core/image/transform.h"
#include "core/locate/built_in_detector.h"
#include "core/locate/face_frame.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// Downscaling for detection keeps this shorter side, and this many pixels of a requested face size.
constexpr int kDetectionSidePx = 700;
constexpr int kDetectionFacePx = 24;
// The part of a requested minimum size that a face must have. Tools differ in how they draw a box.
constexpr float kMinFaceTolerance = 0.7F;
// A smaller face in a downscaled image would give a blurred crop.
constexpr float kSharpFacePx = 100;
constexpr float kMinGivenEyeSpacingPx = 2;
// Detection time is proportional to the searched area divided by the square of the minimum face
// size. The default size gives at most 1,600 in a square photo, so the first limit affects only
// elongated photos. The second applies to a requested size, and allows 16 pixels in 12 megapixels.
constexpr float kMaxSearchedFaceAreas = 10'000;
constexpr float kMaxRequestedFaceAreas = 50'000;

// A decoded photo, which may be downscaled.
struct Photo {
  explicit Photo(DecodedImage file)
      : pyramid(std::move(file.image)),
        chroma(std::move(file.chroma)),
        full_size(file.full_size),
        to_full(MakeScalingTransform(1.0F * full_size.width / pyramid.size().width)) {}

  Pyramid pyramid;
  Chroma chroma;
  Size full_size;
  SimilarityTransform to_full;
};

// Returns the smallest face size for which `size` has at most `max_face_areas` face areas.
float GetAffordableFacePx(Size size, float max_face_areas) {
  return std::sqrt(1.0F * size.width * size.height / max_face_areas);
}

// The default grows with the shorter side: 40 pixels (less for a thumbnail), then 1/25 of the side
// up to 60 pixels, then 1/40 of it.
float GetMinFacePx(Size size, int requested_px) {
  if (requested_px > 0) {
    return std::max<float>(requested_px, GetAffordableFacePx(size, kMaxRequestedFaceAreas));
  }
  const float side = std::min(size.width, size.height);
  return std::max({std::clamp<float>(side / 4, kAbsoluteMinFacePx, 40), std::min(side / 25, 60.0F),
                   side / 40, GetAffordableFacePx(size, kMaxSearchedFaceAreas)});
}

bool ContainsPoint(const Box& box, Point point) {
  return point.x >= box.x - 0.5F && point.x <= box.x + box.width - 0.5F &&
         point.y >= box.y - 0.5F && point.y <= box.y + box.height - 0.5F;
}

absl::Status CheckHints(const ImageInput& input, Size size) {
  if (input.min_face_px != 0 && input.min_face_px < kAbsoluteMinFacePx) {
    return Error(v1::INVALID_REQUEST, "min_face_size is ", input.min_face_px,
                 ", but must be at least ", kAbsoluteMinFacePx, ", or 0 for the default");
  }
  if (input.box && ClipBox(*input.box, size).width == 0) {
    return Error(v1::INVALID_REQUEST, "the box is empty or outside the image, which is ",
                 size.width, "x", size.height);
  }
  if (!input.eyes) return absl::OkStatus();
  const auto [first, second] = *input.eyes;
  const Box bounds{0, 0, size.width, size.height};
  if (!ContainsPoint(bounds, first) || !ContainsPoint(bounds, second)) {
    return Error(v1::INVALID_REQUEST, "an eye is outside the image, which is ", size.width, "x",
                 size.height);
  }
  if (std::abs(ToComplex(first) - ToComplex(second)) < kMinGivenEyeSpacingPx) {
    return Error(v1::INVALID_REQUEST, "the eyes must be at least 2 pixels apart");
  }
  return absl::OkStatus();
}

// Returns the shorter side that a photo must keep when it is downscaled for detection.
int GetDetectionSidePx(const ImageInput& input) {
  const auto* file = std::get_if<std::string_view>(&input.image);
  if (file == nullptr || input.min_face_px <= 0) return kDetectionSidePx;
  const Size size = PeekImageSize(*file).value_or(Size{});
  const float scale = kDetectionFacePx / GetMinFacePx(size, input.min_face_px);
  return std::max<int>(kDetectionSidePx, scale * std::min(size.width, size.height));
}

// Decodes the file in `input`, or moves its pixels out.
absl::StatusOr<DecodedImage> ReadInput(ImageInput& input, int min_side_px) {
  if (const auto* file = std::get_if<std::string_view>(&input.image)) {
    return DecodeReduced(*file, min_side_px, input.cancellation);
  }
  auto* grey = std::get_if<GreyImage>(&input.image);
  DecodedImage pixels = grey != nullptr ? DecodedImage{.image = std::move(*grey), .full_size = {}}
                                        : std::get<DecodedImage>(std::move(input.image));
  const GreyImage& image = pixels.image;
  FS_RETURN_IF_ERROR(CheckImageSize(image.width, image.height));
  if (image.pixels.size() != static_cast<size_t>(image.width) * image.height) {
    return Error(v1::INVALID_REQUEST, "the pixel count is ", image.pixels.size(),
                 ", but must be width times height");
  }
  pixels.full_size = {image.width, image.height};
  return pixels;
}

// The eye centres stay as given, in whichever order the detector accepts.
Detection FitFaceToEyes(const FaceDetector& detector, const Photo& photo,
                        std::array<Point, 2> eyes) {
  for (Point& eye : eyes) eye = photo.to_full.Inverse()(eye);
  const auto refine = [&] {
    return detector.RefineLandmarks(
        photo.pyramid, SimilarityTransform::FromPointPairs(GetEyeCentres(kMeanLandmarks), eyes));
  };
  Detection face = refine();
  if (face.log_odds < 0) {
    std::swap(eyes[0], eyes[1]);
    const Detection swapped = refine();
    if (swapped.log_odds > 0) {
      face = swapped;
    } else {
      std::swap(eyes[0], eyes[1]);
      face.landmarks = kMeanLandmarks;
    }
  }
  face.landmarks =
      SimilarityTransform::FromPointPairs(GetEyeCentres(face.landmarks), eyes)(face.landmarks);
  face.frame = FitFaceFrame(face.landmarks);
  return face;
}

// Returns the face's box in the full-size image. It is empty if the face lies outside the image.
Box GetFullSizeBox(const Photo& photo, const Detection& face) {
  return ClipBox(GetBoundingBox(FitFaceFrame(photo.to_full(face.landmarks))), photo.full_size);
}

// Returns the intersection over union, or 0 if the face's centre is outside `full_size_box`.
float ComputeOverlap(const Photo& photo, const Detection& face, const Box& full_size_box) {
  const Box box = GetFullSizeBox(photo, face);
  const Point centre{box.x + (box.width - 1) / 2.0F, box.y + (box.height - 1) / 2.0F};
  return ContainsPoint(full_size_box, centre) ? ComputeIou(box, full_size_box) : 0;
}

std::optional<Detection> SelectFaceInBox(const Photo& photo, const std::vector<Detection>& faces,
                                         const Box& full_size_box) {
  const auto get_overlap = [&](const Detection& face) {
    return ComputeOverlap(photo, face, full_size_box);
  };
  const auto best = std::ranges::max_element(faces, {}, get_overlap);
  if (best == faces.end() || get_overlap(*best) == 0) return std::nullopt;
  return *best;
}

// Searches `full_size_box` for smaller faces than the search of the whole photo does. Returns the
// box's contents if it finds none.
absl::StatusOr<Detection> FindFaceInBox(const FaceDetector& detector, const Photo& photo,
                                        const Box& full_size_box,
                                        const CancellationToken& cancellation) {
  const SimilarityTransform to_photo = photo.to_full.Inverse();
  const Point corner = to_photo(Point{1.0F * full_size_box.x, 1.0F * full_size_box.y});
  const auto scale_length = [&](int length) { return std::max<int>(1, length * to_photo.scale()); };
  const Box box{static_cast<int>(corner.x), static_cast<int>(corner.y),
                scale_length(full_size_box.width), scale_length(full_size_box.height)};
  const float side = std::min(box.width, box.height);
  const float min_face_px = std::max(
      {1.0F * kAbsoluteMinFacePx, std::min(side / 4, GetMinFacePx(photo.pyramid.size(), 0)),
       GetAffordableFacePx({box.width, box.height}, kMaxSearchedFaceAreas)});
  FS_ASSIGN_OR_RETURN(const std::vector<Detection> faces,
                      detector.Detect(photo.pyramid, {box, min_face_px}, cancellation));
  if (const auto face = SelectFaceInBox(photo, faces, full_size_box)) return *face;
  const SimilarityTransform frame{
      side, {box.x + (box.width - 1) / 2.0F, box.y + (box.height - 1) / 2.0F}};
  const Detection fitted = detector.FitFace(photo.pyramid, frame);
  if (ComputeOverlap(photo, fitted, full_size_box) > 0.3F) return fitted;
  return Detection{std::min(fitted.log_odds, 0.0F), frame(kMeanLandmarks), frame};
}

// Returns the frame of a face that fills an image of `size`.
SimilarityTransform GetTightCropFrame(Size size) {
  return {1.15F * std::min(size.width, size.height),
          Complex(size.width - 1, size.height - 1) / 2.0F};
}

// Returns the faces by descending log odds.
absl::StatusOr<std::vector<Detection>> DetectAllFaces(const FaceDetector& detector,
                                                      const Pyramid& photo, float min_face_px,
                                                      const CancellationToken& cancellation) {
  const Size size = photo.size();
  const SearchRange range{{0, 0, size.width, size.height}, min_face_px};
  FS_ASSIGN_OR_RETURN(std::vector<Detection> faces, detector.Detect(photo, range, cancellation));
  const float side = std::min(size.width, size.height);
  if (faces.empty() && side >= kAbsoluteMinFacePx) {
    // A sliding window often misses a face that is truncated on all sides, especially under side
    // lighting. Testing the whole image as one more candidate adds few false positives.
    const Detection face = detector.FitFace(photo, GetTightCropFrame(size));
    if (face.log_odds >= 0 && face.frame.scale() >= 0.8F * side) faces.push_back(face);
  }
  return faces;
}

// The faces to crop.
struct Selection {
  std::vector<Detection> faces;
  float smallest_face_px = 0;  // Among all the faces found. It sets the resolution of the crops.
  std::optional<Box> box{};    // If set, it is reported in place of the one face's own box.
};

// A box must lead to the same crop as the search that reported it. So the whole photo is searched
// even if `input.box` is set, and a face that only the box reveals is reported with that box.
absl::StatusOr<Selection> SelectFaces(const FaceDetector& detector, const Photo& photo,
                                      const ImageInput& input) {
  if (input.eyes) {
    const Detection face = FitFaceToEyes(detector, photo, *input.eyes);
    return Selection{{face}, face.frame.scale()};
  }
  const float scale = photo.to_full.scale();
  FS_ASSIGN_OR_RETURN(
      std::vector<Detection> faces,
      DetectAllFaces(detector, photo.pyramid,
                     GetMinFacePx(photo.full_size, input.min_face_px) / scale, input.cancellation));
  const auto get_size = [](const Detection& face) { return face.frame.scale(); };
  std::erase_if(faces, [&](const Detection& face) {
    return scale * get_size(face) < kMinFaceTolerance * input.min_face_px;
  });
  std::ranges::stable_sort(faces, std::greater(), get_size);
  const float smallest_face_px = faces.empty() ? kSharpFacePx : get_size(faces.back());
  if (!input.box) return Selection{std::move(faces), smallest_face_px};
  const Box box = ClipBox(*input.box, photo.full_size);
  if (const auto face = SelectFaceInBox(photo, faces, box)) {
    return Selection{{*face}, smallest_face_px};
  }
  FS_ASSIGN_OR_RETURN(const Detection face,
                      FindFaceInBox(detector, photo, box, input.cancellation));
  return Selection{{face}, get_size(face), box};
}

// If `photo` is downscaled too far for the smallest face, replaces it with a finer decoding and
// moves the landmarks of `selection` into that.
absl::Status RedecodeForSmallFaces(const FaceDetector& detector, ImageInput& input,
                                   std::optional<Photo>& photo, Selection& selection) {
  const Size size = photo->pyramid.size();
  const float smallest_face_px = selection.smallest_face_px;
  if (size == photo->full_size || smallest_face_px >= kSharpFacePx) return absl::OkStatus();
  const SimilarityTransform to_full = photo->to_full;
  const float gain = std::min(kSharpFacePx / smallest_face_px, to_full.scale());
  photo.reset();  // EstimateDecodeBytes counts only one decoding at a time.
  FS_ASSIGN_OR_RETURN(DecodedImage file,
                      ReadInput(input, gain * std::min(size.width, size.height) + 1));
  photo.emplace(std::move(file));
  const SimilarityTransform to_finer = photo->to_full.Inverse() * to_full;
  for (Detection& face : selection.faces) {
    FS_RETURN_IF_ERROR(input.cancellation.Check());
    face.landmarks =
        input.eyes || face.log_odds <= 0
            ? to_finer(face.landmarks)
            : detector.RefineLandmarks(photo->pyramid, to_finer * face.frame).landmarks;
  }
  return absl::OkStatus();
}

absl::StatusOr<FoundFaces> FindFacesInPhoto(const FaceDetector& detector, DecodedImage file,
                                            ImageInput& input) {
  FoundFaces found{file.full_size, {}};
  std::optional<Photo> photo(std::in_place, std::move(file));
  FS_ASSIGN_OR_RETURN(Selection selection, SelectFaces(detector, *photo, input));
  FS_RETURN_IF_ERROR(RedecodeForSmallFaces(detector, input, photo, selection));
  for (const Detection& face : selection.faces) {
    FS_RETURN_IF_ERROR(input.cancellation.Check());
    const Box box = selection.box.value_or(GetFullSizeBox(*photo, face));
    if (box.width == 0) continue;
    found.faces.push_back({box, photo->to_full(face.landmarks),
                           detector.ComputeConfidence(face.log_odds),
                           CropPhoto(photo->pyramid.photo(), face.landmarks, photo->chroma)});
  }
  std::ranges::stable_sort(found.faces, std::greater(), [](const FoundFace& face) {
    return int64_t{face.box.width} * face.box.height;
  });
  return found;
}

}  // namespace

MainFace FindMainFace(const GreyImage& image) {
  const Pyramid photo(image);
  const float min_face_px =
      std::max({std::min(image.width, image.height) / 3.0F, 1.0F * kAbsoluteMinFacePx,
                GetAffordableFacePx(photo.size(), kMaxSearchedFaceAreas)});
  const std::vector<Detection> faces =
      DetectAllFaces(BuiltInDetector::Get().upright(), photo, min_face_px, {}).value();
  if (faces.empty()) return {GetTightCropFrame(photo.size())(kMeanLandmarks)};
  return {faces.front().landmarks, true};
}

Crop EnsureLandmarks(Crop crop) {
  if (!crop.landmarks) crop.landmarks = FindMainFace(crop.image).landmarks;
  return crop;
}

absl::StatusOr<FoundFaces> FindFaces(InputKind kind, ImageInput input,
                                     const FaceDetector& detector) try {
  FS_ASSIGN_OR_RETURN(DecodedImage file,
                      ReadInput(input, kind == InputKind::kPhoto ? GetDetectionSidePx(input) : 0));
  const Size size = file.full_size;
  FS_RETURN_IF_ERROR(CheckHints(input, size));
  FoundFace face;
  face.landmarks = ParseLandmarkNote(file);
  if (face.landmarks) {
    face.box = ClipBox(GetBoundingBox(FitFaceFrame(*face.landmarks)), size);
    face.crop = RestoreCrop(std::move(file));
  } else if (kind == InputKind::kAligned) {
    face.box = ClipBox(input.box.value_or(Box{0, 0, size.width, size.height}), size);
    face.crop = CropAligned(std::move(file), face.box);
  } else {
    return FindFacesInPhoto(detector, std::move(file), input);
  }
  FoundFaces found{size, {}};
  found.faces.push_back(std::move(face));
  return found;
} catch (const std::bad_alloc&) {
  return MakeOutOfMemoryError();
} catch (const cv::Exception& exception) {
  if (exception.code != cv::Error::StsNoMem) throw;
  return MakeOutOfMemoryError();
}

absl::StatusOr<FoundFaces> FindFaces(InputKind kind, ImageInput input) {
  return FindFaces(kind, std::move(input), BuiltInDetector::Get());
}

}  // namespace facespace
