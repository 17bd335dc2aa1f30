// The faces that a load test sends.

#ifndef FACESPACE_CLIENT_LOAD_SAMPLES_H_
#define FACESPACE_CLIENT_LOAD_SAMPLES_H_

#include <filesystem>
#include <span>
#include <string>
#include <vector>

#include "client/client.h"

namespace facespace {

struct LoadSample {
  std::string label;
  v1::Input input;
};

// Reads up to `max_images` evenly spaced images of DATA, and stops at 1 GiB.
absl::StatusOr<std::vector<LoadSample>> ReadSamples(const std::filesystem::path& data,
                                                    size_t max_images);

// Five images each of synthetic subjects, as photos or as aligned images.
std::vector<LoadSample> RenderSamples(bool photos, size_t max_images);

// The server's weights for each sample that has a face. Fails if none has.
absl::StatusOr<std::vector<LoadSample>> ProjectSamples(const Client& client,
                                                       std::span<const LoadSample> samples);

// An Enroll request that succeeds even if the image has several faces or is far from face space.
v1::EnrollRequest MakeSampleEnrollRequest(const std::string& gallery, const std::string& subject,
                                          const v1::Input& input);

}  // namespace facespace

#endif  // FACESPACE_CLIENT_LOAD_SAMPLES_H_
