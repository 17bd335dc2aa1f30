// Evaluates a model: from a crop to its weights and its fit to face space.

#ifndef FACESPACE_CORE_MODEL_PIPELINE_H_
#define FACESPACE_CORE_MODEL_PIPELINE_H_

#include <memory>
#include <optional>
#include <vector>

#include "core/features/descriptor.h"
#include "core/model/density.h"
#include "core/model/model.h"
#include "core/model/model_file.h"

namespace facespace {

// Immutable and thread-safe.
class Pipeline {
 public:
  // `spec` must have passed CheckSpec.
  explicit Pipeline(const Spec& spec);

  // Fails with MODEL_INVALID if a network did not load. The other methods require success.
  absl::Status CheckDescriptors() const;

  const Matching& matching() const { return matching_; }
  bool finds_face() const { return finds_face_; }
  bool has_whole_face() const { return whole_face_space_count_ > 0; }

  Projection Project(const Crop& crop) const;
  std::vector<Projection> ProjectEach(std::span<const Crop* const> crops) const;

  // Returns the features that the face test reads. Requires a face test.
  std::vector<float> DescribeScreen(const Crop& crop) const;

  // A crop's features and coordinates in the nearest whole-face space. Requires has_whole_face().
  struct Nearest {
    size_t space = 0;
    std::vector<float> values;
    std::vector<float> coordinates;
  };
  Nearest FindNearest(const Crop& crop) const;

 private:
  // Outputs either the coordinates in a face space, or an affine map of a descriptor's features.
  struct Channel {
    std::optional<size_t> space_index;
    int first_coordinate = 0;
    std::vector<float> scales;  // Only for whitened coordinates.
    size_t descriptor_index = 0;
    std::optional<Projector> projector;  // Absent if the map only subtracts `mean`.
    std::vector<float> mean;
    int length = 0;
    bool unit_norm = false;
    float weight = 1;
    std::optional<size_t> gate;  // The output is zero unless this space is the nearest.
  };

  // The intermediate results for a batch of crops. Each inner vector has one element per crop.
  struct Batch {
    std::vector<std::vector<FeatureVector>> features;       // By descriptor.
    std::vector<std::vector<SpaceProjection>> projections;  // By space.

    const SpaceProjection& GetProjection(size_t space_index, size_t crop_index) const {
      return projections[space_index][crop_index];
    }
  };

  // Returns the index in `descriptors_`. `keys` holds the description of each.
  size_t AddDescriptor(const Description& description, std::vector<const Description*>& keys);
  Channel MakeChannel(const Spec& spec, const Spec::Channel& source,
                      std::vector<const Description*>& keys);

  Batch DescribeBatch(std::span<const Crop* const> crops) const;
  size_t FindNearestSpace(const Batch& batch, size_t crop_index) const;
  Projection ComputeProjection(const Crop& crop, const Batch& batch, size_t crop_index) const;
  static void RunChannel(const Channel& channel, const Batch& batch, size_t crop_index,
                         std::span<float> out);
  FaceSpaceFit ComputeFit(const Crop& crop, const Batch& batch, size_t crop_index) const;

  Matching matching_;
  std::vector<std::shared_ptr<const Descriptor>> descriptors_;  // Without duplicates.
  std::vector<Density> spaces_;                                 // Whole-face spaces first.
  std::vector<size_t> space_descriptor_indices_;
  size_t whole_face_space_count_ = 0;
  std::vector<Channel> channels_;
  Spec::FaceTest face_test_;
  std::shared_ptr<const Descriptor> screen_descriptor_;  // Null without a face test.
  Projector screen_projector_;
  bool finds_face_ = false;  // If true, the face test and the channels share one detection.
};

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_PIPELINE_H_
