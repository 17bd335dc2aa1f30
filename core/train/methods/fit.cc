#include "core/train/methods/fit.h"

#include <algorithm>
#include <cmath>

#include "core/subspace/clusters.h"
#include "core/subspace/discriminant.h"
#include "core/train/methods/samples.h"
#include "core/train/methods/whitening.h"
#include "proto/errors.h"

namespace facespace {
namespace {

// Size of the auxiliary face space that is added if a method has none. It is small, because every
// request evaluates it.
constexpr int kAuxiliarySpacePixels = 52 * 64;
constexpr int kAuxiliarySpaceComponents = 64;
constexpr size_t kAuxiliarySpaceImages = 1500;

absl::Status CheckLabels(const ChannelRecipe& channel, const Groups& people) {
  if (channel.learner != Learner::kFisher) return absl::OkStatus();
  if (people.count() < 2) {
    return Error(v1::DATA_INVALID, "Fisherfaces need at least two people or labels, ",
                 "but the data has one: add another, or use --method eigenfaces");
  }
  if (people.members.size() == people.of.size()) {
    return Error(v1::DATA_INVALID,
                 "Fisherfaces need at least two images of one person, to estimate ",
                 "within-person variation: add images, or use --method eigenfaces");
  }
  return absl::OkStatus();
}

// Clusters the images by appearance. If `within_person`, subtracts each person's mean first, so
// that clusters follow pose and not identity.
absl::StatusOr<std::vector<std::vector<size_t>>> ClusterImages(const Recipe& recipe,
                                                               const TrainingSet& set, int count,
                                                               bool within_person) {
  std::vector<int> groups(set.size());
  if (count > 1) {
    const Region region = MakeRegion(recipe.face_area, ShrinkTo(recipe.face_size, 600));
    const Samples samples = DescribeSet(set, MakePixelDescription(region, Normalization::kZscore));
    FS_ASSIGN_OR_RETURN(const Pca pca, FitPca(samples, {24}));
    FS_ASSIGN_OR_RETURN(Matrix points, ComputeCoordinates(samples, pca.mean, pca.axes));
    for (const std::vector<size_t>& images : GroupBy(set).members) {
      if (!within_person || images.size() < static_cast<size_t>(count)) continue;
      RowVector mean = RowVector::Zero(points.cols());
      for (const size_t i : images) mean += points.row(i) / images.size();
      for (const size_t i : images) points.row(i) -= mean;
    }
    groups = FindClusters(points, count, 4);
  }
  std::vector<std::vector<size_t>> members(std::ranges::max(groups) + 1);
  for (size_t i = 0; i < groups.size(); ++i) members[groups[i]].push_back(i);
  return members;
}

class RecipeFitter {
 public:
  RecipeFitter(const Recipe& recipe, TrainSummary& summary, const Progress& progress)
      : recipe_(recipe), summary_(summary), progress_(progress) {}

  absl::StatusOr<Spec> Fit(const TrainingSet& set) && {
    spec_.set_method(recipe_.method);
    spec_.set_input(static_cast<Spec::Input>(recipe_.input));
    spec_.set_metric(static_cast<Spec::Metric>(recipe_.metric));
    spec_.set_reduction(static_cast<Spec::Reduction>(recipe_.reduction));
    spec_.set_training_images(set.size());
    spec_.set_training_people(GroupBy(set).count());
    if (recipe_.views > 0) {
      FS_RETURN_IF_ERROR(AddViews(set));
      return std::move(spec_);
    }
    const auto is_whole_space = [&](const ChannelRecipe& channel) {
      return !channel.feature && IsFaceSpace(channel);
    };
    if (recipe_.face_space && std::ranges::none_of(recipe_.channels, is_whole_space))
      FS_RETURN_IF_ERROR(AddAuxiliarySpaces(set));
    for (const ChannelRecipe& channel : recipe_.channels)
      FS_RETURN_IF_ERROR(AddChannel(channel, set));
    return std::move(spec_);
  }

 private:
  bool IsFaceSpace(const ChannelRecipe& channel) const {
    return channel.learner == Learner::kPrincipal && channel.description.has_pixels() &&
           channel.precision == Precision::kFloat && (channel.feature || recipe_.modes == 1);
  }

  absl::Status AddAuxiliarySpaces(const TrainingSet& all) {
    const TrainingSet set = SampleImages(all, kAuxiliarySpaceImages * recipe_.modes);
    const Description description = MakePixelDescription(
        MakeRegion(recipe_.face_area, ShrinkTo(recipe_.face_size, kAuxiliarySpacePixels)),
        Normalization::kZscore);
    FS_ASSIGN_OR_RETURN(const auto modes, ClusterImages(recipe_, set, recipe_.modes, false));
    NoteIfFewer(modes.size(), recipe_.modes, "modes");
    for (const std::vector<size_t>& members : modes) {
      const TrainingSet mode = set.Subset(members);
      const ComponentLimit limit{
          std::min(kAuxiliarySpaceComponents, CountFeatures(description) / 4)};
      FS_ASSIGN_OR_RETURN(const Pca pca, FitPca(DescribeSet(mode, description), limit));
      Spec::FaceSpace& space = *spec_.add_face_spaces() =
          PackFaceSpace(pca, description, Precision::kByte);
      if (modes.size() > 1) space.set_name(Cat("mode ", spec_.face_spaces_size()));
      space.set_prior(static_cast<float>(mode.size()) / set.size());
    }
    return absl::OkStatus();
  }

  absl::Status AddViews(const TrainingSet& set) {
    const bool has_view_labels = !set.example(0).view.empty();
    std::vector<std::vector<size_t>> views = GroupBy(set, &Example::view).members;
    if (!has_view_labels) {
      FS_ASSIGN_OR_RETURN(views, ClusterImages(recipe_, set, recipe_.views, true));
      NoteIfFewer(views.size(), recipe_.views, "views");
    }
    if (views.size() > kMaxViews) {
      return Error(v1::DATA_INVALID, "the images are labelled with ", views.size(),
                   " views, and the limit is ", kMaxViews);
    }
    for (const std::vector<size_t>& members : views) {
      const std::string name =
          has_view_labels ? set.example(members[0]).view : Cat("view ", spec_.channels_size() + 1);
      const absl::Status status = AddView(name, set.Subset(members), set);
      if (!status.ok()) return Annotate(status, Cat("in the view \"", name, "\""));
    }
    return absl::OkStatus();
  }

  // The eigenspace is fitted to `view`. Within-person scatter is fitted to `all`, so that the
  // channel also handles poses between views.
  absl::Status AddView(const std::string& name, const TrainingSet& view, const TrainingSet& all) {
    ChannelRecipe recipe = recipe_.channels[0];
    FS_ASSIGN_OR_RETURN(const Pca pca,
                        FindComponents(recipe, DescribeSet(view, recipe.description, progress_)));
    Spec::FaceSpace& space = *spec_.add_face_spaces() =
        PackFaceSpace(pca, recipe.description, recipe.precision);
    space.set_name(name);
    space.set_prior(static_cast<float>(view.size()) / all.size());
    recipe.learner = Learner::kBayesian;
    FS_ASSIGN_OR_RETURN(
        const Matrix matrix,
        FoldMatrix(recipe, DescribeSet(all, recipe.description), GroupBy(all), pca));
    Spec::Channel& channel = *spec_.add_channels();
    channel.set_weight(1);
    channel.set_gate(spec_.face_spaces_size() - 1);
    *channel.mutable_map() = PackMap(recipe.description, pca.mean, matrix, recipe.precision);
    return absl::OkStatus();
  }

  absl::Status AddChannel(const ChannelRecipe& recipe, const TrainingSet& set) {
    Spec::Channel& channel = *spec_.add_channels();
    channel.set_unit_norm(recipe.unit_norm);
    channel.set_weight(recipe.weight);
    *channel.mutable_map()->mutable_description() = recipe.description;
    if (recipe.learner == Learner::kIdentity) return absl::OkStatus();

    const Groups people = GroupBy(set);
    FS_RETURN_IF_ERROR(CheckLabels(recipe, people));
    const Samples samples = DescribeSet(set, recipe.description, progress_);
    FS_ASSIGN_OR_RETURN(const Pca pca, FindComponents(recipe, samples));
    if (IsFaceSpace(recipe)) {
      channel.mutable_coordinates()->set_face_space(spec_.face_spaces_size());
      channel.mutable_coordinates()->set_first(recipe.drop_leading);
      channel.mutable_coordinates()->set_whiten(recipe.whiten);
      Spec::FaceSpace& space = *spec_.add_face_spaces() =
          PackFaceSpace(pca, recipe.description, recipe.precision);
      space.set_name(recipe.name);
      space.set_feature(recipe.feature);
      return absl::OkStatus();
    }
    FS_ASSIGN_OR_RETURN(const Matrix matrix, recipe.learner == Learner::kOpenSet
                                                 ? FitWhitening(recipe, set, pca)
                                                 : FoldMatrix(recipe, samples, people, pca));
    *channel.mutable_map() = PackMap(recipe.description, pca.mean, matrix, recipe.precision);
    return absl::OkStatus();
  }

  absl::StatusOr<Pca> FindComponents(const ChannelRecipe& recipe, const Samples& samples) {
    FS_ASSIGN_OR_RETURN(Pca pca, FitPca(samples, recipe.principal));
    const Eigen::Index kept_count = pca.axes.rows() - recipe.drop_leading;
    if (pca.axes.rows() == 0) {
      return Error(v1::DATA_INVALID, "at least two images that differ are needed, and ",
                   samples.count == 1 ? "there is one" : "all are identical");
    }
    if (kept_count <= 0) {
      return Error(v1::DATA_INVALID, "--drop-leading ", recipe.drop_leading, " leaves none of the ",
                   pca.axes.rows(), " components: lower it, or add images");
    }
    if (pca.capped) {
      summary_.notes.push_back(
          Cat("Only ", pca.axes.rows(), " components fit in memory at this size."));
    }
    if (recipe.learner == Learner::kPrincipal && recipe_.channels.size() == 1 &&
        recipe_.views == 0) {
      summary_.variance_kept =
          std::min(1.0, pca.variances.tail(kept_count).sum() / pca.total_variance);
    }
    return pca;
  }

  // Returns the product of all linear stages that follow mean subtraction.
  static absl::StatusOr<Matrix> FoldMatrix(const ChannelRecipe& recipe, const Samples& samples,
                                           const Groups& people, const Pca& pca) {
    const Eigen::Index kept_count = pca.axes.rows() - recipe.drop_leading;
    Matrix matrix = pca.axes.bottomRows(kept_count);
    RowVector variances = pca.variances.tail(kept_count).cast<float>();
    if (recipe.learner != Learner::kPrincipal) {
      FS_ASSIGN_OR_RETURN(const Matrix points, ComputeCoordinates(samples, pca.mean, matrix));
      const Matrix directions = FitDiscriminants(
          points, people.of,
          {recipe.shrinkage, recipe.discriminants, recipe.learner == Learner::kFisher});
      if (directions.rows() == 0) {
        return Error(v1::DATA_INVALID, "the people's mean images do not differ: check the labels");
      }
      matrix = directions * matrix;
      RowVector projected_variances(directions.rows());
      for (Eigen::Index i = 0; i < projected_variances.size(); ++i)
        projected_variances[i] = directions.row(i).cwiseAbs2().dot(variances);
      variances = projected_variances;
    }
    for (Eigen::Index i = 0; recipe.whiten && i < matrix.rows(); ++i)
      matrix.row(i) /= std::sqrt(variances[i]);
    return matrix;
  }

  void NoteIfFewer(size_t found, size_t requested, std::string_view noun) {
    if (found == requested) return;
    summary_.notes.push_back(
        Cat("Too few images for ", requested, " ", noun, "; the model has ", found, "."));
  }

  const Recipe& recipe_;
  TrainSummary& summary_;
  const Progress& progress_;
  Spec spec_;
};

}  // namespace

absl::StatusOr<Spec> FitRecipe(const Recipe& recipe, const TrainingSet& set, TrainSummary& summary,
                               const Progress& progress) {
  return RecipeFitter(recipe, summary, progress).Fit(set);
}

Spec::AffineMap PackMap(const Description& description, const RowVector& mean, const Matrix& matrix,
                        Precision precision) {
  Spec::AffineMap map;
  *map.mutable_description() = description;
  map.mutable_mean()->Add(mean.data(), mean.data() + mean.size());
  *map.mutable_matrix() = PackMatrix(AsSpan(matrix), matrix.rows(), precision);
  return map;
}

Spec::FaceSpace PackFaceSpace(const Pca& pca, const Description& description, Precision precision) {
  const Eigen::Index count = pca.axes.rows();
  Spec::FaceSpace space;
  space.set_name("face");
  *space.mutable_description() = description;
  space.mutable_mean()->Add(pca.mean.data(), pca.mean.data() + pca.mean.size());
  *space.mutable_basis() = PackMatrix(AsSpan(pca.axes), count, precision);
  for (const double variance : pca.variances) space.add_eigenvalues(variance);
  space.set_total_variance(pca.total_variance);
  space.set_prior(1);
  // Training residuals underestimate held-out residuals, increasingly so with fewer samples per
  // component. If all components are kept, the training residual is 0, and the last eigenvalue
  // estimates the held-out one.
  const double last = count > 0 ? pca.variances[count - 1] : 1;
  const double optimism =
      pca.samples > count + 1 ? std::pow(1 - (count + 1.0) / pca.samples, -2) : 1;
  const double residual =
      std::max(optimism * (pca.total_variance - pca.variances.sum()), last * (count + 1) / 4);
  space.set_residual_variance(
      std::min(last, residual / std::max<Eigen::Index>(pca.mean.size() - count, 1)));
  return space;
}

}  // namespace facespace
