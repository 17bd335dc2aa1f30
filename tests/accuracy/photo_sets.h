// Public data sets as inputs for a server, optionally with a defect painted on each photo.

#ifndef FACESPACE_TESTS_ACCURACY_PHOTO_SETS_H_
#define FACESPACE_TESTS_ACCURACY_PHOTO_SETS_H_

#include <string>
#include <vector>

#include "client/client.h"
#include "core/image/codec.h"
#include "core/train/dataset/dataset.h"
#include "facespace/v1/recognition.pb.h"

namespace facespace {

// These styles are independent of those from which the quality model is fitted.
enum class Defect { kNone, kMask, kSunglasses, kBlur };

struct PhotoSet {
  std::string name;
  std::vector<LabelledImage> images;  // Labelled by person.
};

PhotoSet ReadPhotoSet(const std::string& name);

// The halves of UTKFace's groups that are not in the stock model's cohort.
std::vector<PhotoSet> ReadUtkFaceTestGroups();

DecodedImage ReadPhoto(const std::filesystem::path& path, Defect defect = Defect::kNone);

// Selects the central face.
v1::Input MakePixelInput(const DecodedImage& photo);

// Returns each person's weights, as `client`'s server projects them. Omits photos without a face.
using PeopleInputs = std::vector<std::vector<v1::Input>>;
PeopleInputs ProjectPhotoSet(const Client& client, const PhotoSet& set,
                             Defect defect = Defect::kNone);

}  // namespace facespace

#endif  // FACESPACE_TESTS_ACCURACY_PHOTO_SETS_H_
