// The last stage of the default method, whose form depends on the number of training people.

#ifndef FACESPACE_CORE_TRAIN_METHODS_WHITENING_H_
#define FACESPACE_CORE_TRAIN_METHODS_WHITENING_H_

#include "core/train/methods/recipe.h"
#include "core/train/methods/samples.h"

namespace facespace {

// Returns the matrix that maps a centered descriptor to weights. `pca` must be fitted to `set`.
//
// With many people, it keeps the leading whitened directions. With few, most of an impostor's
// descriptor lies outside their span, and dropping that residual makes the impostor resemble one of
// them. Some rows then hold a random projection of the residual, which preserves norms and angles
// (Johnson and Lindenstrauss 1984).
absl::StatusOr<Matrix> FitWhitening(const ChannelRecipe& recipe, const TrainingSet& set,
                                    const Pca& pca);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_METHODS_WHITENING_H_
