#include "core/train/methods/face_test.h"

#include <algorithm>
#include <cmath>

#include "core/image/transform.h"
#include "core/subspace/discriminant.h"
#include "core/train/methods/augmentation.h"
#include "core/train/methods/cross_validate.h"
#include "core/train/methods/descriptions.h"
#include "core/train/methods/fit.h"
#include "core/train/methods/samples.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr int kClassifierPixels = 30 * 36;
constexpr size_t kMaxClassifierImages = 200;
constexpr int kSamplesPerAugmentation = 150;

// Range of the misfit threshold, within which cross-validation chooses. Faces stay below it even
// under unseen lighting, and non-face images stay above it.
constexpr float kMinMisfitThreshold = 0.57F;
constexpr float kMaxMisfitThreshold = 0.6F;

float ComputeQuantile(std::vector<float> values, double fraction) {
  const auto nth = values.begin() + std::lround(fraction * (values.size() - 1));
  std::ranges::nth_element(values, nth);
  return *nth;
}

struct FaceClassifier {
  RowVector mean;
  RowVector direction;
};

class FaceClassifierTrainer {
 public:
  explicit FaceClassifierTrainer(const Region& face)
      : size_(ShrinkTo(GetRegionSize(face), kClassifierPixels)),
        canvas_(MakeRegion({face.left(), face.top(), face.right(), face.bottom()},
                           {2 * size_.width, 2 * size_.height})),
        canvas_description_(MakeFaceTestHistograms(MakeRegion({}, size_))),
        clutter_(DescribeImages(kSamplesPerAugmentation, [&](int i) {
          return i < 3 ? MakeBlankImage(size_) : RenderClutter(GetRegionSize(canvas_), i);
        })) {}

  Description description() const {
    Region region = canvas_;
    region.set_width(size_.width);
    region.set_height(size_.height);
    return MakeFaceTestHistograms(region);
  }

  absl::StatusOr<FaceClassifier> Fit(const TrainingSet& set) const {
    std::vector<GreyImage> faces(set.size());
    FS_RETURN_IF_ERROR(ForEachCrop(set, 0, 1, set.size(), [&](size_t i, const Crop& crop) {
      faces[i] = Sample(canvas_, crop.image);
    }));
    const int count = static_cast<int>(faces.size());
    const auto face = [&](int i) -> const GreyImage& {
      return faces[i * count / kSamplesPerAugmentation];
    };
    Matrix originals(count, clutter_.cols());
    FS_RETURN_IF_ERROR(DescribeSet(set, description()).read(0, 1, originals));
    Matrix positives(count + kSamplesPerAugmentation, originals.cols());
    positives.topRows(count) = originals;
    positives.bottomRows(kSamplesPerAugmentation) =
        DescribeImages(kSamplesPerAugmentation, [&](int i) { return AugmentLighting(face(i), i); });
    Matrix negatives(2 * kSamplesPerAugmentation, originals.cols());
    negatives.topRows(kSamplesPerAugmentation) = clutter_;
    negatives.bottomRows(kSamplesPerAugmentation) =
        DescribeImages(kSamplesPerAugmentation, [&](int i) { return AugmentPose(face(i), i); });

    FaceClassifier classifier{originals.colwise().mean(),
                              FitSeparatingDirection(positives, negatives, 3)};
    const float gap = (negatives.colwise().mean() - classifier.mean).dot(classifier.direction);
    classifier.direction *= gap > 1e-6F ? 1 / gap : 0;
    return classifier;
  }

 private:
  template <typename MakeImage>
  Matrix DescribeImages(int count, const MakeImage& make_image) const {
    Matrix rows(count, CountFeatures(canvas_description_));
    for (int i = 0; i < count; ++i) {
      Describe(canvas_description_, {make_image(i), {}},
               {rows.row(i).data(), static_cast<size_t>(rows.cols())});
    }
    return rows;
  }

  Size size_;
  Region canvas_;  // The face region at twice `size_`, for rendering augmented samples.
  Description canvas_description_;
  Matrix clutter_;
};

// Returns each image's misfit under a classifier that was trained without that image.
absl::StatusOr<std::vector<float>> ComputeHeldOutMisfits(const FaceClassifierTrainer& trainer,
                                                         const TrainingSet& set) {
  std::vector<float> misfits;
  for (const Split& split : SplitSet(set, 2)) {
    FS_ASSIGN_OR_RETURN(const FaceClassifier classifier, trainer.Fit(split.seen));
    FS_ASSIGN_OR_RETURN(const Matrix values,
                        ComputeCoordinates(DescribeSet(split.held_out, trainer.description()),
                                           classifier.mean, classifier.direction));
    misfits.insert(misfits.end(), values.data(), values.data() + values.size());
  }
  if (misfits.empty()) misfits.push_back(kMaxMisfitThreshold);
  return misfits;
}

}  // namespace

absl::StatusOr<Spec::FaceTest> FitFaceTest(const Spec& spec, const TrainingSet& set,
                                           std::vector<float> distances) {
  const Spec::FaceSpace& space = spec.face_spaces(0);
  const FaceClassifierTrainer trainer(space.description().region());
  const TrainingSet subset = SampleImages(set, kMaxClassifierImages);
  FS_ASSIGN_OR_RETURN(const FaceClassifier classifier, trainer.Fit(subset));
  FS_ASSIGN_OR_RETURN(const std::vector<float> misfits, ComputeHeldOutMisfits(trainer, subset));

  Spec::FaceTest test;
  *test.mutable_screen() =
      PackMap(trainer.description(), classifier.mean, classifier.direction, Precision::kFloat);
  test.set_max_misfit(
      std::clamp(ComputeQuantile(misfits, 0.98), kMinMisfitThreshold, kMaxMisfitThreshold));
  test.set_typical_misfit(std::clamp(ComputeQuantile(misfits, 0.5), 0.0F, kMinMisfitThreshold / 2));

  return WithDistanceLimit(std::move(test), space, std::move(distances));
}

// Unseen lighting moves a face far from a pixel eigenspace, so this limit is deliberately loose.
Spec::FaceTest WithDistanceLimit(Spec::FaceTest test, const Spec::FaceSpace& space,
                                 std::vector<float> distances) {
  const float deviation =
      std::sqrt(space.total_variance() + space.residual_variance() * space.mean_size());
  if (distances.empty()) distances.push_back(deviation);
  test.set_typical_distance(ComputeQuantile(distances, 0.5));
  test.set_max_distance(std::max(4 * ComputeQuantile(distances, 0.9), 2 * deviation));
  return test;
}

}  // namespace facespace
