// Fills a gallery to a given size.

#ifndef FACESPACE_CLIENT_LOAD_FILL_H_
#define FACESPACE_CLIENT_LOAD_FILL_H_

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <vector>

#include "client/load/samples.h"

namespace facespace {

// Generates synthetic weight vectors: each component is Gaussian, with its mean and variance in the
// samples. They have unit length if the samples do.
class ImpostorGenerator {
 public:
  // Requires at least two samples, all given as weights.
  explicit ImpostorGenerator(std::span<const LoadSample> samples);

  // Deterministic in `number`.
  v1::Weights Draw(uint64_t number) const;

 private:
  std::string model_id_;
  std::vector<double> mean_;
  std::vector<double> deviation_;
  bool unit_length_ = true;
};

// 0 if there is no such gallery.
absl::StatusOr<int64_t> CountFaces(const Client& client, const std::string& gallery);

// Fills `gallery` up to `faces` faces: first the samples under their labels, then synthetic
// subjects named "filler N". `on_progress` receives the current count, and returns false to stop.
absl::Status FillGallery(const Client& client, const std::string& gallery,
                         std::span<const LoadSample> samples, int64_t faces,
                         const std::function<bool(int64_t faces)>& on_progress = nullptr);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_FILL_H_
