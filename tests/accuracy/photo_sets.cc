#include "tests/accuracy/photo_sets.h"

#include <opencv2/imgproc.hpp>
#include <tuple>

#include "core/base/file.h"
#include "core/base/parallel.h"
#include "core/image/codec.h"
#include "core/image/colour.h"
#include "core/image/mat.h"
#include "core/image/transform.h"
#include "core/locate/find_faces.h"
#include "core/locate/similarity_transform.h"
#include "core/train/stock/stock_calibration.h"
#include "proto/limits.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

// Shapes are in eye spacings, from the midpoint of the eyes. A sample of `plane` covers `step_px`
// pixels.
void PaintDefect(Defect defect, const Landmarks& landmarks, int level, int step_px,
                 GreyImage& plane) {
  const auto [left, right] = GetEyeCentres(MakeScalingTransform(1.0F / step_px)(landmarks));
  const Complex axis = ToComplex(right) - ToComplex(left);
  const auto to_photo = [&, origin = ToComplex(left) + axis / 2.0F](float x, float y) {
    const Complex point = origin + axis * Complex(x, y);
    return cv::Point(cvRound(point.real()), cvRound(point.imag()));
  };
  const cv::Mat image = View(plane);
  const float spacing = std::abs(axis);
  if (defect == Defect::kMask) {
    const std::vector outline = {to_photo(-0.95F, 0.42F), to_photo(0, 0.27F),
                                 to_photo(0.95F, 0.42F),  to_photo(0.9F, 1.2F),
                                 to_photo(0.55F, 1.85F),  to_photo(-0.55F, 1.85F),
                                 to_photo(-0.9F, 1.2F)};
    cv::fillConvexPoly(image, outline, level);
  } else if (defect == Defect::kSunglasses) {
    for (const float x : {-0.5F, 0.5F}) {
      cv::ellipse(image, to_photo(x, 0), cv::Size2f(0.42F * spacing, 0.3F * spacing),
                  std::arg(axis) * 180 / CV_PI, 0, 360, level, cv::FILLED);
    }
    cv::line(image, to_photo(-1, -0.08F), to_photo(1, -0.08F), level, cvCeil(spacing / 16));
  } else {
    cv::GaussianBlur(image, image, {}, 0.08 * spacing);
  }
}

}  // namespace

PhotoSet ReadPhotoSet(const std::string& name) {
  return {name, ValueOrThrow(ReadDataset(GetDataPath(name))).images};
}

std::vector<PhotoSet> ReadUtkFaceTestGroups() {
  const Dataset test = SplitUtkFace(ValueOrThrow(ReadDataset(GetDataPath("utkface")))).test;
  std::vector<PhotoSet> groups;
  for (const std::vector<size_t>& indices : GroupByLabel(test.images)) {
    PhotoSet& group = groups.emplace_back(test.images[indices[0]].label);
    for (const size_t i : indices) group.images.push_back({test.images[i].path, Cat(i)});
  }
  return groups;
}

DecodedImage ReadPhoto(const std::filesystem::path& path, Defect defect) {
  DecodedImage photo = ValueOrThrow(DecodeReduced(ValueOrThrow(ReadFile(path, kMaxImageBytes)), 0));
  if (defect == Defect::kNone) return photo;
  const auto face =
      ChooseFace(ValueOrThrow(FindFaces(InputKind::kPhoto, {photo.image})), FaceChoice::kCentral);
  if (!face.ok()) return photo;
  // A mask is light blue, and sunglasses are black.
  const auto [luma, cb, cr] = defect == Defect::kMask
                                  ? std::tuple(182, 150, 108)
                                  : std::tuple(15, kNeutralChroma, kNeutralChroma);
  PaintDefect(defect, *face->landmarks, luma, 1, photo.image);
  if (Chroma& chroma = photo.chroma; !chroma.empty()) {
    PaintDefect(defect, *face->landmarks, cb, chroma.step_px, chroma.cb);
    PaintDefect(defect, *face->landmarks, cr, chroma.step_px, chroma.cr);
  }
  return photo;
}

v1::Input MakePixelInput(const DecodedImage& photo) {
  v1::Input input;
  v1::Pixels& pixels = *input.mutable_pixels();
  const Size size{photo.image.width, photo.image.height};
  pixels.set_width(size.width);
  pixels.set_height(size.height);
  std::vector<uint8_t> data = photo.image.pixels;
  if (!photo.chroma.empty()) {
    pixels.set_format(v1::PIXEL_FORMAT_RGB);
    data = ComposeRgb(photo.image, {Resize(photo.chroma.cb, size), Resize(photo.chroma.cr, size)});
  }
  pixels.mutable_data()->assign(data.begin(), data.end());
  input.set_face(v1::FACE_CHOICE_CENTRAL);
  return input;
}

PeopleInputs ProjectPhotoSet(const Client& client, const PhotoSet& set, Defect defect) {
  const std::vector<std::vector<size_t>> groups = GroupByLabel(set.images);
  PeopleInputs people(groups.size());
  ParallelFor(groups.size(), [&](size_t person) {
    for (const size_t i : groups[person]) {
      v1::ProjectRequest request;
      *request.mutable_input() = MakePixelInput(ReadPhoto(set.images[i].path, defect));
      const auto response = client.Project(request);
      if (GetErrorReason(response.status()) == v1::NO_FACE) continue;
      *people[person].emplace_back().mutable_weights() = ValueOrThrow(response).weights();
    }
  });
  std::erase_if(people, [](const auto& faces) { return faces.empty(); });
  return people;
}

}  // namespace facespace
