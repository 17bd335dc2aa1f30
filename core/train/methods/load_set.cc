#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/locate/find_faces.h"
#include "core/train/methods/training_set.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

constexpr size_t kMaxCachedCropBytes = size_t{320} << 20;

absl::StatusOr<FoundFaces> FindInFile(InputKind kind, const std::filesystem::path& path) {
  FS_ASSIGN_OR_RETURN(const std::string bytes, ReadFile(path, kMaxImageBytes));
  return FindFaces(kind, {.image = std::string_view(bytes)});
}

absl::StatusOr<Crop> CropFile(InputKind kind, const std::filesystem::path& path) {
  FS_ASSIGN_OR_RETURN(FoundFaces found, FindInFile(kind, path));
  FS_ASSIGN_OR_RETURN(FoundFace face, ChooseFace(std::move(found), FaceChoice::kCentral));
  // An exported crop carries landmarks, which do not apply when it is used as an aligned image.
  if (kind == InputKind::kAligned) face.crop.landmarks.reset();
  return std::move(face.crop);
}

// Returns true if the image is an uncropped photo, which is mostly background. A camera-sized
// close-up also counts, because aligned data sets have small images.
bool IsUncroppedPhoto(const std::filesystem::path& path) {
  const absl::StatusOr<FoundFaces> found = FindInFile(InputKind::kPhoto, path);
  if (!found.ok() || found->faces.empty() || found->image_size == kCropSize) return false;
  const int side = std::min(found->image_size.width, found->image_size.height);
  const double max_face_fraction = side >= 480 ? 0.7 : 0.5;
  return side >= 120 && found->faces[0].box.width < max_face_fraction * side;
}

// Returns true for a crop that a server exported and that came from a photo.
bool IsExportedPhotoCrop(const std::filesystem::path& path) {
  const absl::StatusOr<std::string> bytes = ReadFile(path, kMaxImageBytes);
  if (!bytes.ok()) return false;
  const absl::StatusOr<Crop> crop = ParseCrop(*bytes);
  return crop.ok() && crop->landmarks.has_value();
}

// Returns true if `predicate` holds for most of a sample of the images.
bool HoldsForMostImages(const Dataset& dataset, bool (*predicate)(const std::filesystem::path&)) {
  const size_t sample_count = std::min<size_t>(dataset.images.size(), 9);
  std::atomic<size_t> match_count = 0;
  ParallelFor(sample_count, [&](size_t i) {
    match_count += predicate(dataset.images[i * dataset.images.size() / sample_count].path);
  });
  return 2 * match_count > sample_count;
}

}  // namespace

absl::StatusOr<LoadedSet> LoadTrainingSet(const Dataset& dataset, const TrainOptions& options,
                                          const Progress& progress) {
  std::optional<InputKind> input = options.input;
  if (!input && HoldsForMostImages(dataset, IsExportedPhotoCrop)) input = InputKind::kPhoto;
  if (!input && !options.size && HoldsForMostImages(dataset, IsUncroppedPhoto)) {
    return Error(
        v1::DATA_INVALID,
        "these are uncropped photos, from which a model would learn the backgrounds: give "
        "--input photo to find and align the faces, or --input aligned to take them whole");
  }
  const InputKind kind = input.value_or(InputKind::kAligned);
  const size_t count = dataset.images.size();
  std::vector<absl::StatusOr<Crop>> crops(count);
  std::atomic<size_t> done_count = 0;
  std::atomic<size_t> bytes = 0;
  ParallelFor(count, [&](size_t i) {
    crops[i] = CropFile(kind, dataset.images[i].path);
    if (crops[i].ok()) bytes += CountCropBytes(*crops[i]);
    if (crops[i].ok() && bytes > kMaxCachedCropBytes) crops[i] = Crop{};
    if (progress) progress("Reading images", ++done_count, count);
  });

  std::vector<SkippedFile> skipped = dataset.skipped;
  std::vector<Example> examples;
  std::vector<std::pair<std::filesystem::path, Crop>> cached_crops;
  for (size_t i = 0; i < count; ++i) {
    const LabelledImage& image = dataset.images[i];
    if (crops[i].ok()) {
      examples.push_back({.label = image.label, .path = image.path});
      cached_crops.emplace_back(image.path, *std::move(crops[i]));
    } else {
      skipped.push_back({image.path, std::string(crops[i].status().message())});
    }
  }
  if (examples.empty()) {
    return Error(v1::DATA_INVALID, "none of the ", count, " images can be used",
                 skipped.empty()
                     ? ""
                     : Cat("; ", skipped.back().path.string(), ": ", skipped.back().reason));
  }
  auto reader = [kind,
                 cached_crops = std::move(cached_crops)](size_t index) -> absl::StatusOr<Crop> {
    const auto& [path, crop] = cached_crops[index];
    if (!crop.image.pixels.empty()) return crop;
    absl::StatusOr<Crop> reloaded = CropFile(kind, path);
    if (!reloaded.ok())
      return Annotate(reloaded.status(), Cat(path.string(), " changed during training"));
    return reloaded;
  };
  return LoadedSet{TrainingSet(std::move(examples), std::move(reader)), std::move(skipped)};
}

}  // namespace facespace
