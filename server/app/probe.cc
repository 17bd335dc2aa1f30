#include "server/app/probe.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>

#include "core/image/codec.h"
#include "core/image/raw_pixels.h"

namespace facespace {
namespace {

// The sum of squares must not overflow a float.
constexpr float kMaxWeight = 1e15F;

// For raw pixels: their luma and chroma, and the detector's image pyramid.
constexpr size_t kWorkingBytesPerRawPixel = 3;

absl::StatusOr<DecodedImage> ReadPixels(const v1::Pixels& pixels) {
  const Size size{pixels.width(), pixels.height()};
  switch (pixels.format()) {
    case v1::PIXEL_FORMAT_UNSPECIFIED:
      return ReadInterleavedPixels(size, PixelFormat::kGrey, pixels.data());
    case v1::PIXEL_FORMAT_RGB:
      return ReadInterleavedPixels(size, PixelFormat::kRgb, pixels.data());
    case v1::PIXEL_FORMAT_BGR:
      return ReadInterleavedPixels(size, PixelFormat::kBgr, pixels.data());
    case v1::PIXEL_FORMAT_RGBA:
      return ReadInterleavedPixels(size, PixelFormat::kRgba, pixels.data());
    case v1::PIXEL_FORMAT_YUV420:
      return ReadYuv420Pixels(size, pixels.data());
    default:
      return Error(v1::INVALID_REQUEST, "pixels.format is ", int{pixels.format()},
                   ", which is not a PixelFormat");
  }
}

absl::StatusOr<ImageInput> ToImageInput(const v1::Input& input) {
  ImageInput image{.image = std::string_view(input.image()), .min_face_px = input.min_face_size()};
  if (input.has_pixels()) {
    FS_ASSIGN_OR_RETURN(image.image, ReadPixels(input.pixels()));
  } else if (input.has_weights()) {
    return Error(v1::INVALID_REQUEST, "this call needs an image, not weights");
  } else if (!input.has_image()) {
    return Error(v1::IMAGE_EMPTY, "the input is empty: it has no image, pixels or weights");
  }
  if (!(input.min_confidence() >= 0 && input.min_confidence() <= 1)) {
    return Error(v1::INVALID_REQUEST, "min_confidence must be a number from 0 to 1");
  }
  if (input.has_box()) {
    image.box = {input.box().x(), input.box().y(), input.box().width(), input.box().height()};
  }
  if (input.has_eyes()) {
    const v1::Eyes& eyes = input.eyes();
    image.eyes = {Point{eyes.left().x(), eyes.left().y()}, {eyes.right().x(), eyes.right().y()}};
  }
  return image;
}

absl::StatusOr<ProbeFace> ReadWeightsProbe(const Context& context, const v1::Weights& weights) {
  FS_RETURN_IF_ERROR(context.principal.Require(v1::ROLE_ENROL, "sending weights"));
  const Model& model = *context.snapshot->model;
  if (weights.model_id() != model.id()) {
    return Error(v1::MODEL_MISMATCH, "the weights are not from the active model, ", model.id());
  }
  if (weights.values_size() != model.matching().dimensions) {
    return Error(v1::INVALID_REQUEST, "there are ", weights.values_size(),
                 " weights, and the model has ", model.matching().dimensions);
  }
  if (!std::ranges::all_of(weights.values(), [](float x) { return std::abs(x) <= kMaxWeight; })) {
    return Error(v1::INVALID_REQUEST, "weights must be finite numbers within ±", kMaxWeight);
  }
  ProbeFace probe;
  probe.projection.weights.assign(weights.values().begin(), weights.values().end());
  return probe;
}

}  // namespace

absl::Status ReserveDecodeMemory(const Context& context, const v1::Input& input, int min_side_px,
                                 MemoryReservation& memory) {
  const v1::Pixels& pixels = input.pixels();
  // The data bounds a pixel count that is not yet validated.
  size_t bytes = kWorkingBytesPerRawPixel *
                 std::min<size_t>(int64_t{pixels.width()} * pixels.height(), pixels.data().size());
  if (input.has_image()) {
    FS_ASSIGN_OR_RETURN(bytes, EstimateDecodeBytes(input.image(), min_side_px));
  }
  absl::Status status = memory.Acquire(bytes, context.cancellation);
  if (GetErrorReason(status) != v1::LIMIT_EXCEEDED) return status;
  return Error(v1::IMAGE_TOO_LARGE, "decoding the image takes ", bytes >> 20,
               " MiB, which is more than the server's memory limit allows; send a smaller image, "
               "or raise the limit");
}

namespace {

absl::StatusOr<FoundFaces> LocateAllFaces(const Context& context, InputKind kind,
                                          const v1::Input& input) {
  MemoryReservation memory(context.services.working_memory, context.principal.key().id());
  FS_RETURN_IF_ERROR(ReserveDecodeMemory(context, input, /*min_side_px=*/0, memory));
  FS_ASSIGN_OR_RETURN(ImageInput image, ToImageInput(input));
  image.cancellation = context.cancellation;
  if (image.min_face_px == 0) image.min_face_px = context.services.min_face_px;
  FS_ASSIGN_OR_RETURN(FoundFaces found, context.services.metrics.Time(Stage::kLocate, [&] {
    return FindFaces(kind, std::move(image));
  }));
  std::erase_if(found.faces,
                [&](const FoundFace& face) { return face.confidence < input.min_confidence(); });
  return found;
}

FaceChoice ReadFaceChoice(const v1::Input& input, FaceChoice fallback) {
  if (input.face() == v1::FACE_CHOICE_UNSPECIFIED) return fallback;
  return input.face() == v1::FACE_CHOICE_CENTRAL ? FaceChoice::kCentral : FaceChoice::kLargest;
}

}  // namespace

absl::StatusOr<FoundFaces> LocateFaces(const Context& context, InputKind kind,
                                       const v1::Input& input) {
  FS_ASSIGN_OR_RETURN(FoundFaces found, LocateAllFaces(context, kind, input));
  if (input.face() == v1::FACE_CHOICE_UNSPECIFIED || found.faces.size() < 2) return found;
  FoundFaces chosen{.image_size = found.image_size, .faces = {}};
  FS_ASSIGN_OR_RETURN(chosen.faces.emplace_back(),
                      ChooseFace(std::move(found), ReadFaceChoice(input, FaceChoice::kLargest)));
  return chosen;
}

absl::StatusOr<std::vector<ProbeFace>> LocateProbes(const Context& context,
                                                    const v1::Input& input) {
  std::vector<ProbeFace> probes;
  if (input.has_weights()) {
    FS_ASSIGN_OR_RETURN(probes.emplace_back(), ReadWeightsProbe(context, input.weights()));
    return probes;
  }
  FS_ASSIGN_OR_RETURN(FoundFaces found,
                      LocateFaces(context, context.snapshot->model->input_kind(), input));
  for (FoundFace& face : found.faces) probes.push_back({std::move(face), {}, found.image_size});
  return probes;
}

void ProjectProbes(const Model& model, Metrics& metrics, std::span<ProbeFace* const> probes) {
  std::vector<const Crop*> crops;
  for (const ProbeFace* probe : probes) {
    if (probe->face) crops.push_back(&probe->face->crop);
  }
  if (crops.empty()) return;
  std::vector<Projection> projections =
      metrics.Time(Stage::kProject, [&] { return model.ProjectEach(crops); });
  for (size_t next = 0; ProbeFace* probe : probes) {
    if (probe->face) probe->projection = std::move(projections[next++]);
  }
}

void ProjectProbes(const Context& context, std::span<ProbeFace> probes) {
  std::vector<ProbeFace*> each(probes.size());
  std::ranges::iota(each, probes.data());
  ProjectProbes(*context.snapshot->model, context.services.metrics, each);
}

absl::StatusOr<std::vector<ProbeFace>> ReadProbes(const Context& context, const v1::Input& input) {
  FS_ASSIGN_OR_RETURN(std::vector<ProbeFace> probes, LocateProbes(context, input));
  ProjectProbes(context, probes);
  return probes;
}

absl::StatusOr<ProbeFace> ReadProbe(const Context& context, const v1::Input& input,
                                    FaceChoice fallback) {
  if (input.has_weights()) return ReadWeightsProbe(context, input.weights());
  FS_ASSIGN_OR_RETURN(FoundFaces found,
                      LocateAllFaces(context, context.snapshot->model->input_kind(), input));
  ProbeFace probe{{}, {}, found.image_size, static_cast<int>(found.faces.size())};
  FS_ASSIGN_OR_RETURN(probe.face, ChooseFace(std::move(found), ReadFaceChoice(input, fallback)));
  ProjectProbes(*context.snapshot->model, context.services.metrics, std::array{&probe});
  return probe;
}

bool IsFace(const ProbeFace& probe, std::optional<float> max_face_distance) {
  const std::optional<FaceSpaceFit>& fit = probe.projection.fit;
  if (!fit) return true;
  return max_face_distance ? fit->distance_from_face_space <= *max_face_distance : fit->is_face();
}

v1::Box ToProto(const Box& box) {
  v1::Box proto;
  proto.set_x(box.x);
  proto.set_y(box.y);
  proto.set_width(box.width);
  proto.set_height(box.height);
  return proto;
}

}  // namespace facespace
