#include "core/train/detector/negative_samples.h"

#include <cmath>
#include <numbers>

#include "core/locate/face_frame.h"

namespace facespace {
namespace {

constexpr float kPi = std::numbers::pi_v<float>;

// A square view of an image, in which the smallest detectable face has kProposalShape's size.
struct Scene {
  const Pyramid* photo = nullptr;
  SimilarityTransform to_photo;
  int side_px = 0;
  std::optional<SimilarityTransform> face;  // The annotated face's frame, if the view is upright.
};

Scene SampleScene(const DetectorDataset& dataset, Rng& rng) {
  Scene scene;
  float angle = kPi * rng.NextUniform(0.55F, 1.45F);
  if (rng.NextBernoulli(0.35F)) {
    scene.photo = &PickRandom(dataset.clutter, rng);
  } else {
    const AnnotatedImage& annotated = PickFace(dataset, rng);
    scene.photo = &annotated.photo;
    if (rng.NextBernoulli(0.3F)) {
      scene.face = FitFaceFrame(annotated.landmarks);
      angle = 0.2F * rng.NextGaussian();
    }
  }
  const float side = scene.photo->size().width;
  const float downscale = side / 250 * std::exp(rng.NextUniform(0.3F, 1.1F));
  scene.side_px = side / downscale;
  const Complex factor = std::polar(downscale, angle);
  scene.to_photo = {factor, Complex(0.5F, 0.5F) * (side - factor * (1.0F * scene.side_px))};
  return scene;
}

bool IsCertainNegative(const Scene& scene, const SimilarityTransform& frame) {
  // A stage may have rotated the frame back toward a face.
  if (!scene.face) return std::abs(std::arg(frame.factor)) > 0.47F * kPi;
  const SimilarityTransform in_face = scene.face->Inverse() * frame;
  const Point position = ToPoint(in_face.shift);
  const bool overlaps_person =
      std::abs(position.x) < 0.5F + std::max(0.0F, position.y - 0.7F) && position.y > -0.8F;
  return overlaps_person &&
         (std::abs(in_face.shift) > 0.45F || std::abs(std::log2(in_face.scale())) > 0.95F);
}

}  // namespace

std::vector<NegativeSample> SampleRandomNegatives(const DetectorDataset& dataset, int count,
                                                  Rng& rng) {
  std::vector<NegativeSample> negatives;
  while (std::ssize(negatives) < count) {
    const Scene scene = SampleScene(dataset, rng);
    const SimilarityTransform frame =
        scene.to_photo *
        SimilarityTransform{kProposalShape.face_px * std::exp(rng.NextUniform(0, 1.5F)),
                            {rng.NextUniform(0, scene.side_px), rng.NextUniform(0, scene.side_px)}};
    if (IsCertainNegative(scene, frame)) negatives.push_back({scene.photo, frame});
  }
  return negatives;
}

std::vector<NegativeSample> MineHardNegatives(const DetectorDataset& dataset,
                                              const DetectFunction& find, int scenes, Rng& rng) {
  std::vector<NegativeSample> negatives;
  for (int i = 0; i < scenes; ++i) {
    const Scene scene = SampleScene(dataset, rng);
    const Pyramid view(scene.photo->Sample(scene.to_photo, {scene.side_px, scene.side_px}));
    const SearchRange range{{0, 0, scene.side_px, scene.side_px}, kProposalShape.face_px};
    for (const Detection& detection : find(view, range)) {
      const SimilarityTransform frame = scene.to_photo * detection.frame;
      if (IsCertainNegative(scene, frame)) negatives.push_back({scene.photo, frame});
    }
  }
  return negatives;
}

}  // namespace facespace
