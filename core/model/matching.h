// How a model's weight vectors are compared.

#ifndef FACESPACE_CORE_MODEL_MATCHING_H_
#define FACESPACE_CORE_MODEL_MATCHING_H_

namespace facespace {

enum class Metric {
  kL2,
  kL1,
  kCosine,  // The distance is one minus the cosine.
};

enum class Reduction {
  kNearestFace,  // The distance to a subject is that to its nearest face.
  kSubspace,     // The distance to a subject is that to the span of its faces.
};

struct Matching {
  int dimensions = 0;
  Metric metric = Metric::kL2;
  Reduction reduction = Reduction::kNearestFace;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_MATCHING_H_
