#include "client/load/samples.h"

#include <algorithm>
#include <limits>

#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/train/dataset/dataset.h"
#include "core/train/synthetic/render.h"
#include "proto/limits.h"

namespace facespace {
namespace {

constexpr size_t kMaxSampleBytes = size_t{1} << 30;
constexpr size_t kRenderedImages = 100;
constexpr int kImagesPerSubject = 5;

}  // namespace

absl::StatusOr<std::vector<LoadSample>> ReadSamples(const std::filesystem::path& data,
                                                    size_t max_images) {
  FS_ASSIGN_OR_RETURN(const Dataset dataset, ReadDataset(data));
  const size_t count = std::min(dataset.images.size(), max_images);
  std::vector<LoadSample> samples;
  for (size_t bytes = 0; samples.size() < count && bytes < kMaxSampleBytes;) {
    const LabelledImage& image = dataset.images[samples.size() * dataset.images.size() / count];
    LoadSample& sample = samples.emplace_back(LoadSample{image.label, {}});
    FS_ASSIGN_OR_RETURN(*sample.input.mutable_image(), ReadFile(image.path, kMaxImageBytes));
    bytes += sample.input.image().size();
  }
  return samples;
}

std::vector<LoadSample> RenderSamples(bool photos, size_t max_images) {
  std::vector<LoadSample> samples(std::min(kRenderedImages, max_images));
  for (int i = 0; i < std::ssize(samples); ++i) {
    const int person = 1 + i / kImagesPerSubject;
    RenderParams shot = MakeRenderParams(person, 1 + i % kImagesPerSubject,
                                         photos ? Size{250, 250} : Size{92, 112});
    if (photos) shot.scale *= 0.7F;
    samples[i].label = Cat("rendered ", person);
    samples[i].input.set_image(EncodePng(RenderFace(person, shot).image));
  }
  return samples;
}

absl::StatusOr<std::vector<LoadSample>> ProjectSamples(const Client& client,
                                                       std::span<const LoadSample> samples) {
  std::vector<LoadSample> projected;
  absl::Status failure;
  for (const LoadSample& sample : samples) {
    v1::ProjectRequest request;
    *request.mutable_input() = sample.input;
    const absl::StatusOr<v1::ProjectResponse> response = client.Project(request);
    if (response.ok()) {
      *projected.emplace_back(LoadSample{sample.label, {}}).input.mutable_weights() =
          response->weights();
      continue;
    }
    failure = response.status();
    if (!absl::IsInvalidArgument(failure)) return failure;
  }
  if (projected.empty()) return Annotate(failure, "no image gave weights");
  return projected;
}

v1::EnrollRequest MakeSampleEnrollRequest(const std::string& gallery, const std::string& subject,
                                          const v1::Input& input) {
  v1::EnrollRequest request;
  request.set_gallery(gallery);
  request.set_subject(subject);
  *request.mutable_input() = input;
  request.mutable_input()->set_face(v1::FACE_CHOICE_CENTRAL);
  request.set_max_face_distance(std::numeric_limits<float>::max());
  return request;
}

}  // namespace facespace
