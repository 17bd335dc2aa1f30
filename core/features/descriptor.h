// The interface between a model and the method that turns a crop into a feature vector.

#ifndef FACESPACE_CORE_FEATURES_DESCRIPTOR_H_
#define FACESPACE_CORE_FEATURES_DESCRIPTOR_H_

#include <cstdint>
#include <memory>
#include <span>
#include <variant>
#include <vector>

#include "absl/status/status.h"
#include "core/features/describe.h"

namespace facespace {

// The features of one crop. Raw grey levels stay bytes, which a Projector multiplies faster.
using FeatureVector = std::variant<std::vector<uint8_t>, std::vector<float>>;

// `out` must have the size of `features`.
void CopyFeatures(const FeatureVector& features, std::span<float> out);

// Implementations must be immutable and thread-safe. To add one, add a message to the `kind` of
// Description and a case to MakeDescriptor.
class Descriptor {
 public:
  virtual ~Descriptor() = default;

  // Fails with MODEL_INVALID if a setting is out of range. The other methods require valid
  // settings.
  virtual absl::Status CheckSettings() const = 0;

  virtual int feature_count() const = 0;

  // True if Describe runs the face detector on each crop that has no landmarks.
  virtual bool runs_detector() const { return false; }

  // Returns feature_count() features for each of `crops`. They do not depend on the other crops,
  // and all have the same element type.
  virtual std::vector<FeatureVector> Describe(std::span<const Crop* const> crops) const = 0;
};

// Returns the descriptor that `description` selects, or null if its kind is unknown.
std::unique_ptr<const Descriptor> MakeDescriptor(const Description& description);

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_DESCRIPTOR_H_
