// A loaded model file: the map from a crop to a weight vector.

#ifndef FACESPACE_CORE_MODEL_MODEL_H_
#define FACESPACE_CORE_MODEL_MODEL_H_

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "core/locate/crop.h"
#include "core/model/face_space.h"
#include "core/model/matching.h"

namespace facespace {

class Calibration;

// The fit of a crop to the nearest face space.
struct FaceSpaceFit {
  float distance_from_face_space = 0;
  float distance_in_face_space = 0;
  float mean_squared_error = 0;
  float log_likelihood = 0;
  float score = 0;  // Calibrated: near 1 for a typical face, and below 0.5 for a non-face.

  // False beyond Model::max_face_distance, and for a blank or smooth image, which is near any
  // face space.
  bool is_face() const { return score >= 0.5F; }
};

struct Projection {
  // Under a model with a quality model, the length is 1 for a good face and less for a degraded
  // one. Keep the length when storing or sending the weights, since verdicts depend on it.
  std::vector<float> weights;
  std::optional<FaceSpaceFit> fit;       // Absent if the model has no face space.
  std::optional<Landmarks> landmarks{};  // Set if the model located them in an aligned image.
  bool is_occluded = false;              // By a mask or sunglasses. Needs a quality model.
};

struct Reconstruction {
  GreyImage face;  // The crop, resampled and normalised for the face space.
  GreyImage reconstruction;
  GreyImage residual;
  int components = 0;  // The number of eigenfaces used.
  float mean_squared_error = 0;
};

// Immutable and thread-safe.
class Model {
 public:
  // Verifies the format, the checksum and the test pattern. Does not retain `bytes`. Fails with
  // MODEL_INVALID or FORMAT_TOO_NEW.
  static absl::StatusOr<std::shared_ptr<const Model>> Parse(std::string_view bytes);

  const std::string& id() const;     // A hexadecimal prefix of the file's SHA-256 digest.
  const std::string& title() const;  // For display, such as "sface (neural network)".
  const std::string& method() const;
  bool has_network() const;  // If true, a projection takes milliseconds.
  InputKind input_kind() const;
  // True for photos, and for aligned images in which the model locates the face. Detection
  // dominates the cost of an image.
  bool runs_detector() const;
  const Matching& matching() const;
  const std::shared_ptr<const Calibration>& calibration() const;
  int training_images() const;
  int training_people() const;
  bool adapted() const;  // Whether training started from another model.
  int channel_count() const;
  const std::vector<FaceSpace>& face_spaces() const;  // Whole faces first. May be empty.

  // A crop further than this from face space is not a face. Infinite without a face space.
  float max_face_distance() const;

  // `crop` must be of this model's input kind.
  Projection Project(const Crop& crop) const;

  // Equivalent to Project for each crop, and faster for pixel models.
  std::vector<Projection> ProjectEach(std::span<const Crop* const> crops) const;

  // Uses the leading `components` eigenfaces of the nearest face space, or all if it has fewer.
  // Fails with MODEL_UNSUITABLE if the model has no face space.
  absl::StatusOr<Reconstruction> Reconstruct(const Crop& crop, int components) const;

 private:
  struct Contents;

  explicit Model(std::shared_ptr<const Contents> contents) : contents_(std::move(contents)) {}

  void ApplyQualityModel(const Crop& crop, Projection& projection) const;

  std::shared_ptr<const Contents> contents_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_MODEL_H_
