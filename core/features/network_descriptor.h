// Describes a crop by the embedding of a neural network.

#ifndef FACESPACE_CORE_FEATURES_NETWORK_DESCRIPTOR_H_
#define FACESPACE_CORE_FEATURES_NETWORK_DESCRIPTOR_H_

#include <array>
#include <cstdint>
#include <memory>
#include <vector>

#include "absl/status/statusor.h"
#include "core/features/descriptor.h"
#include "core/inference/network.h"

namespace facespace {

inline constexpr int kMaxEmbeddingSize = 512;

class NetworkDescriptor final : public Descriptor {
 public:
  // Checks all of `settings` but the ONNX file, which takes as long to check as to load.
  static absl::Status CheckFields(const Description::Network& settings);

  // Loads the network, and does not retain `settings`.
  NetworkDescriptor(const Region& region, const Description::Network& settings);

  absl::Status CheckSettings() const override { return network_.status(); }
  int feature_count() const override { return embedding_size_; }

  // Runs the crops on all cores.
  std::vector<FeatureVector> Describe(std::span<const Crop* const> crops) const override;

  // Returns the network's input for `crop`, before scaling.
  std::vector<uint8_t> Align(const Crop& crop) const;

  // Requires valid settings.
  const inference::Network& network() const { return **network_; }

 private:
  Size size_;
  std::array<Point, 5> alignment_{};
  bool is_bgr_;
  int embedding_size_;
  absl::StatusOr<std::unique_ptr<const inference::Network>> network_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_FEATURES_NETWORK_DESCRIPTOR_H_
