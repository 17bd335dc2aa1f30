// Joins the published SFace network with this project's calibration of it.

#ifndef FACESPACE_CORE_MODEL_SFACE_MODEL_H_
#define FACESPACE_CORE_MODEL_SFACE_MODEL_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"

namespace facespace {

// A file on a model hub.
struct PublishedFile {
  std::string_view repository;
  std::string_view revision;
  std::string_view name;
  size_t size;
  std::string_view sha256;  // In hexadecimal.
};

// SFace (Zhong et al. 2021), from OpenCV Zoo, under the Apache License 2.0.
inline constexpr PublishedFile kSFaceNetworkFile{
    "opencv/face_recognition_sface", "3d7082438a6e4551e840c9b2bb60b71e8da4b524",
    "face_recognition_sface_2021dec.onnx", 38'696'353,
    "0ba9fbfa01b5270c96627c4ef784da859931e02f04419c829e83484087c34e79"};

// Returns the `sface` model file. It computes no number, so every machine gives the same bytes.
// Fails with MODEL_INVALID unless `onnx` is kSFaceNetworkFile.
absl::StatusOr<std::string> AssembleSFaceModel(std::string onnx);

}  // namespace facespace

#endif  // FACESPACE_CORE_MODEL_SFACE_MODEL_H_
