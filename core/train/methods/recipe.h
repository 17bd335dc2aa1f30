// A Recipe expresses a training method in terms of the stages that all methods share.

#ifndef FACESPACE_CORE_TRAIN_METHODS_RECIPE_H_
#define FACESPACE_CORE_TRAIN_METHODS_RECIPE_H_

#include <string>
#include <vector>

#include "core/features/describe.h"
#include "core/model/matching.h"
#include "core/model/model_file.h"
#include "core/subspace/pca.h"
#include "core/train/methods/options.h"

namespace facespace {

enum class Learner {
  kIdentity,
  kPrincipal,  // PCA.
  kFisher,     // PCA, then Fisher's linear discriminant.
  kBayesian,   // PCA, within-class whitening, then the leading directions.
  kOpenSet,    // kBayesian with the open-set extensions of FitWhitening.
};

struct ChannelRecipe {
  std::string name = "face";
  bool feature = false;
  Description description{};
  Learner learner = Learner::kPrincipal;
  ComponentLimit principal{};  // Includes the dropped components.
  int drop_leading = 0;
  int discriminants = kAllComponents;
  double shrinkage = 0;  // See DiscriminantOptions::shrinkage.
  bool whiten = false;
  bool unit_norm = false;
  float weight = 1;
  Precision precision = Precision::kFloat;
};

struct Recipe {
  std::string method;
  InputKind input = InputKind::kAligned;
  Metric metric = Metric::kL2;
  Reduction reduction = Reduction::kNearestFace;
  std::vector<ChannelRecipe> channels;  // The whole-face channel, if any, is first.
  int views = 0;  // If positive, the single channel is replicated per view and gated by it.
  int modes = 1;
  Area face_area;
  Size face_size;
  bool face_space = true;  // Add an auxiliary face space if no channel provides one.
};

// Larger faces are downscaled to this, except by eigenfaces, fisherfaces and correlation.
inline constexpr int kDefaultFacePixels = 84 * 96;

// The properties of the data set on which a recipe depends.
struct Survey {
  InputKind input = InputKind::kAligned;
  Size size;  // The most common image size.
  size_t other_sizes = 0;
  bool loose = false;  // Aligned input whose fine detail is misregistered within a person.
};

// `options` must have passed CheckOptions.
Recipe MakeRecipe(const TrainOptions& options, const Survey& properties);

// Scales `size` to about `pixels` pixels, preserving the aspect ratio.
Size ScaleTo(Size size, int pixels);

// As ScaleTo, but never enlarges.
Size ShrinkTo(Size size, int pixels);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_RECIPE_H_
