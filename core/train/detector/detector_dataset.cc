#include "core/train/detector/detector_dataset.h"

#include <algorithm>
#include <cmath>
#include <opencv2/imgproc.hpp>

#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/image/mat.h"
#include "core/image/transform.h"
#include "core/locate/face_frame.h"
#include "core/locate/landmark_list.h"
#include "core/train/dataset/pairs.h"
#include "core/train/detector/painting.h"
#include "core/train/synthetic/render.h"
#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

constexpr int kRenderedFaces = 600;
constexpr int kPatterns = 200;
constexpr int kCollages = 1500;
constexpr int kRobustCollages = 1500;
constexpr int kCartoons = 2000;
constexpr Size kClutterSize{256, 256};

AnnotatedImage RenderAnnotatedFace(int person, const DetectorDataset& dataset, Rng& rng) {
  const RenderParams shot{.size = {112, 112},
                          .take = person,
                          .light_azimuth_deg = 28 * rng.NextGaussian(),
                          .light_elevation_deg = 15 * rng.NextGaussian(),
                          .scale = rng.NextUniform(0.7F, 1),
                          .yaw_deg = 14 * rng.NextGaussian(),
                          .smile = rng.NextUniform(-1, 1),
                          .glasses = rng.NextBernoulli(0.2F),
                          .bare = rng.NextBernoulli(0.1F)};
  // Disjoint from the person numbers that tests and examples render.
  const int number = 1'000'000 + person;
  RenderedFace face =
      rng.NextBernoulli(0.5F)
          ? RenderFace(number, shot)
          : RenderFaceOn(Resize(PickRandom(dataset.clutter, rng).photo(), shot.size), number, shot);
  return {Pyramid(std::move(face.image)), face.landmarks};
}

// The "dead leaves" occlusion model: overlapping ellipses, each textured with part of a photo.
GreyImage RenderCollage(const DetectorDataset& dataset, Rng& rng) {
  GreyImage image = MakeBlankImage(kClutterSize, 128);
  const float density = std::exp(rng.NextUniform(-1, 1.5F));
  const float stretch = std::exp(rng.NextUniform(0, 1.2F));
  const float angle_deg = rng.NextUniform(0, 180);
  const int patch_count = rng.NextUniform(20, 60) * density;
  for (int i = 0; i < patch_count; ++i) {
    const int radius =
        i == 0 ? 2 * image.width : 3 + 200 / (1.5F + 0.25F * i) * rng.NextUniform(0.4F, 1);
    const cv::Point centre(rng.NextUniform(0, image.width), rng.NextUniform(0, image.height));
    const Box box =
        ClipBox({centre.x - radius, centre.y - radius, 2 * radius, 2 * radius}, kClutterSize);
    const Pyramid& source = PickRandom(dataset.photos, rng).photo;
    const Complex factor =
        std::polar(std::exp(rng.NextUniform(-0.3F, 1.6F)), rng.NextUniform(-0.4F, 0.4F));
    const Complex middle(source.size().width * rng.NextUniform(0.2F, 0.8F),
                         source.size().height * rng.NextUniform(0.2F, 0.8F));
    const GreyImage patch = source.Sample(
        {factor, middle - factor * Complex(box.width, box.height) / 2.0F}, {box.width, box.height});
    cv::Mat mask = cv::Mat::zeros(box.height, box.width, CV_8U);
    cv::ellipse(mask, centre - cv::Point(box.x, box.y), cv::Size(radius, radius / stretch),
                angle_deg + 40 * rng.NextGaussian(), 0, 360, 255, cv::FILLED);
    View(patch).copyTo(View(image)({box.x, box.y, box.width, box.height}), mask);
  }
  // Noise of a random scale, which imitates foliage, fur or stone.
  const int noise_side_px = 256 / std::exp(rng.NextUniform(0.3F, 2.7F));
  GreyImage noise = MakeBlankImage({noise_side_px, noise_side_px});
  for (uint8_t& level : noise.pixels) level = 128 + 40 * rng.NextGaussian();
  const float noise_weight = std::max(0.0F, rng.NextUniform(-0.5F, 0.8F));
  cv::addWeighted(View(image), 1 - noise_weight / 2, View(Resize(noise, kClutterSize)),
                  noise_weight, -64 * noise_weight, View(image));
  return image;
}

}  // namespace

absl::StatusOr<std::set<std::string>> ListHeldOutPeople(const std::filesystem::path& data,
                                                        int folds) {
  FS_ASSIGN_OR_RETURN(const Dataset lfw, ReadDataset(data / "lfw"));
  FS_ASSIGN_OR_RETURN(const std::vector<ImagePair> pairs, ReadPairs(data / "lfw-pairs.txt", lfw));
  std::set<std::string> people;
  for (const ImagePair& pair : pairs) {
    if (pair.fold >= folds)
      people.insert({lfw.images[pair.first].label, lfw.images[pair.second].label});
  }
  return people;
}

absl::StatusOr<DetectorDataset> LoadDetectorDataset(const std::filesystem::path& data, int folds) {
  FS_ASSIGN_OR_RETURN(const std::set<std::string> held_out, ListHeldOutPeople(data, folds));
  FS_ASSIGN_OR_RETURN(const auto records, ReadLandmarkList(data / "lfw-landmarks.csv"));
  DetectorDataset dataset;
  for (const LandmarkRecord& photo : records) {
    if (held_out.contains(photo.image.parent_path())) continue;
    FS_ASSIGN_OR_RETURN(const std::string file,
                        ReadFile(data / "lfw" / photo.image, kMaxImageBytes));
    FS_ASSIGN_OR_RETURN(GreyImage image, DecodeImage(file));
    dataset.photos.push_back({Pyramid(std::move(image)), photo.landmarks});
  }
  if (dataset.photos.empty())
    return Error(v1::DATA_INVALID, "no annotated photo is in the training folds");
  Rng rng{1};
  for (int i = 0; i < kPatterns; ++i) {
    dataset.clutter.emplace_back(RenderPattern(1'000'000 + i, kClutterSize));
  }
  for (int i = 0; i < kCollages; ++i) dataset.clutter.emplace_back(RenderCollage(dataset, rng));
  for (int i = 0; i < kRenderedFaces; ++i)
    dataset.rendered.push_back(RenderAnnotatedFace(i, dataset, rng));
  return dataset;
}

const AnnotatedImage& PickFace(const DetectorDataset& dataset, Rng& rng) {
  if (rng.NextBernoulli(0.03F)) return PickRandom(dataset.rendered, rng);
  return PickRandom(
      !dataset.masked.empty() && rng.NextBernoulli(0.45F) ? dataset.masked : dataset.photos, rng);
}

void AddRobustImages(DetectorDataset& dataset) {
  Rng rng{3};
  for (int i = 0; i < kRobustCollages; ++i)
    dataset.clutter.emplace_back(RenderCollage(dataset, rng));
  for (const AnnotatedImage& original : dataset.photos) {
    GreyImage image = original.photo.photo();
    PaintFaceMask(FitFaceFrame(original.landmarks), PickRandom(dataset.clutter, rng).photo(), rng,
                  image);
    dataset.masked.push_back({Pyramid(std::move(image)), original.landmarks});
  }
  constexpr Size kCartoonSize{160, 160};
  constexpr SimilarityTransform kCartoonFrame{80, {80, 84}};
  for (int i = 0; i < kCartoons; ++i) {
    GreyImage image = rng.NextBernoulli(0.3F)
                          ? Resize(PickRandom(dataset.clutter, rng).photo(), kCartoonSize)
                          : MakeBlankImage(kCartoonSize, std::min(rng.NextUniform(0, 400), 255.0F));
    DrawCartoonFace(kCartoonFrame, rng, image);
    dataset.cartoons.push_back({Pyramid(std::move(image)), kCartoonFrame(kMeanLandmarks)});
  }
}

}  // namespace facespace
