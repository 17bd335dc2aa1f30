#include "core/train/methods/recipe.h"

#include <algorithm>
#include <cmath>

#include "core/train/methods/descriptions.h"

namespace facespace {
namespace {

// The part of a photo crop from the forehead to the chin, without background.
constexpr Area kPhotoFace{20 / 128.0F, 36 / 160.0F, 108 / 128.0F, 144 / 160.0F};

struct FacePart {
  const char* name;
  Area in_photo;
  Area in_aligned;  // Generous, because framing differs between data sets.
};
constexpr FacePart kFaceParts[] = {
    {"eyes", {0.19F, 0.34F, 0.81F, 0.53F}, {0.1F, 0.2F, 0.9F, 0.53F}},
    {"nose", {0.34F, 0.47F, 0.66F, 0.70F}, {0.28F, 0.42F, 0.72F, 0.7F}},
    {"mouth", {0.28F, 0.66F, 0.72F, 0.85F}, {0.22F, 0.66F, 0.78F, 0.92F}},
};

Size ScaleBy(Size size, double scale_x, double scale_y) {
  const auto side = [](double length) {
    return std::clamp<int>(std::lround(length), 1, kMaxAlignedSidePx);
  };
  return {side(size.width * scale_x), side(size.height * scale_y)};
}

// Returns a pixel channel over the face area. `options.normalize` overrides `normalization`.
ChannelRecipe MakePixelChannel(const Recipe& recipe, const TrainOptions& options, Learner learner,
                               Normalization normalization, int components = kAllComponents) {
  return {
      .description = MakePixelDescription(MakeRegion(recipe.face_area, recipe.face_size),
                                          options.normalize.value_or(normalization), options.mask),
      .learner = learner,
      .principal = {components}};
}

void AddParts(const TrainOptions& options, Recipe& recipe) {
  ChannelRecipe whole =
      MakePixelChannel(recipe, options, Learner::kPrincipal, Normalization::kZscore, 50);
  // Unit norm bounds the contribution of an occluded part to the distance.
  whole.unit_norm = true;
  if (options.parts != Parts::kFeatures) recipe.channels.push_back(whole);
  const Area& face = recipe.face_area;
  for (const FacePart& part : kFaceParts) {
    const Area area = recipe.input == InputKind::kPhoto ? part.in_photo : part.in_aligned;
    ChannelRecipe& channel = recipe.channels.emplace_back(whole);
    channel.name = part.name;
    channel.feature = true;
    *channel.description.mutable_region() = MakeRegion(
        area, ScaleBy(recipe.face_size, (area.right - area.left) / (face.right - face.left),
                      (area.bottom - area.top) / (face.bottom - face.top)));
  }
}

ChannelRecipe MakeDefaultChannel(const TrainOptions& options, const Survey& properties, Size size) {
  // Options that refer to components require plain principal components.
  const bool plain =
      options.components || options.drop_leading > 0 || options.metric == TrainMetric::kMahalanobis;
  return {.description = properties.input == InputKind::kPhoto ? MakePhotoHistograms()
                         : properties.loose ? MakeLooseHistograms(MakeRegion({}, size))
                                            : MakeAlignedHistograms(MakeRegion({}, size)),
          .learner = plain ? Learner::kBayesian : Learner::kOpenSet,
          .principal = {1400},
          .discriminants = 128,
          .shrinkage = 0.12,
          .unit_norm = true,
          .precision = Precision::kByte};
}

void AddChannels(const TrainOptions& options, const Survey& properties, Recipe& recipe) {
  const auto add = [&](Learner learner, Normalization normalization,
                       int components) -> ChannelRecipe& {
    return recipe.channels.emplace_back(
        MakePixelChannel(recipe, options, learner, normalization, components));
  };
  switch (options.method) {
    case Method::kCorrelation:
      add(Learner::kIdentity, Normalization::kZscore, 0);
      return;
    case Method::kLinearSubspace:
      add(Learner::kIdentity, Normalization::kUnit, 0);
      recipe.reduction = Reduction::kSubspace;
      return;
    case Method::kEigenfaces:
      add(Learner::kPrincipal, Normalization::kNone, 128);
      return;
    case Method::kFisherfaces:
      add(Learner::kFisher, Normalization::kZscore, 800).shrinkage = 0.01;
      return;
    case Method::kViewBased:
      add(Learner::kPrincipal, Normalization::kZscore, 50).shrinkage = 0.1;
      recipe.views = options.views.value_or(3);
      recipe.metric = Metric::kCosine;
      return;
    case Method::kModular:
      AddParts(options, recipe);
      recipe.metric = Metric::kCosine;
      return;
    case Method::kBayesian: {
      ChannelRecipe& channel = add(Learner::kBayesian, Normalization::kZscore, 400);
      channel.discriminants = 128;
      channel.shrinkage = 0.3;
      recipe.metric = Metric::kCosine;
      return;
    }
    case Method::kLighting:
      add(Learner::kPrincipal, Normalization::kLighting, 300).unit_norm = true;
      recipe.channels.push_back(recipe.channels[0]);
      recipe.channels[1].description =
          MakeLightingHistograms(recipe.channels[0].description.region());
      for (ChannelRecipe& channel : recipe.channels) channel.precision = Precision::kByte;
      recipe.metric = Metric::kCosine;
      return;
    case Method::kDefault:
      recipe.channels.push_back(MakeDefaultChannel(options, properties, recipe.face_size));
      recipe.metric = Metric::kCosine;
      return;
  }
}

void ApplyComponentOptions(const TrainOptions& options, ChannelRecipe& channel) {
  if (options.variance) channel.principal = {.variance_fraction = *options.variance};
  if (options.components && channel.learner == Learner::kPrincipal) {
    channel.principal.count = *options.components;
  } else if (options.components) {
    channel.discriminants = *options.components;
    channel.principal.count = std::max<Eigen::Index>(channel.principal.count, *options.components);
  }
  channel.drop_leading = options.drop_leading;
  channel.principal.count += options.drop_leading;
  channel.whiten = channel.whiten || options.metric == TrainMetric::kMahalanobis;
}

}  // namespace

Size ScaleTo(Size size, int pixels) {
  const double scale = std::sqrt(static_cast<double>(pixels) / size.width / size.height);
  return ScaleBy(size, scale, scale);
}

Size ShrinkTo(Size size, int pixels) {
  return size.width * size.height > pixels ? ScaleTo(size, pixels) : size;
}

Recipe MakeRecipe(const TrainOptions& options, const Survey& properties) {
  Recipe recipe;
  recipe.method = GetName(MethodNames(), options.method);
  recipe.input = properties.input;
  recipe.modes = options.modes;
  recipe.face_space = options.calibrate;
  if (properties.input == InputKind::kPhoto) recipe.face_area = kPhotoFace;
  const Area& area = recipe.face_area;
  const Size whole = ScaleBy(properties.size, area.right - area.left, area.bottom - area.top);
  const bool keeps_full_size = options.method == Method::kEigenfaces ||
                               options.method == Method::kFisherfaces ||
                               options.method == Method::kCorrelation;
  recipe.face_size =
      options.size.value_or(ShrinkTo(whole, keeps_full_size ? kAllComponents : kDefaultFacePixels));
  AddChannels(options, properties, recipe);
  for (ChannelRecipe& channel : recipe.channels) ApplyComponentOptions(options, channel);
  if (options.metric) {
    recipe.metric = options.metric == TrainMetric::kL1       ? Metric::kL1
                    : options.metric == TrainMetric::kCosine ? Metric::kCosine
                                                             : Metric::kL2;
  }
  return recipe;
}

}  // namespace facespace
