#include "tests/bench/locate/hog.h"

#include <dlib/image_processing/frontal_face_detector.h>
#include <dlib/revision.h>

namespace facespace {

size_t CountHogFaces(const GreyImage& photo) {
  static dlib::frontal_face_detector detector = dlib::get_frontal_face_detector();
  dlib::array2d<unsigned char> pixels(photo.height, photo.width);
  std::ranges::copy(photo.pixels, pixels.begin());
  return detector(pixels).size();
}

std::string DlibVersion() {
  return std::to_string(DLIB_MAJOR_VERSION) + "." + std::to_string(DLIB_MINOR_VERSION);
}

}  // namespace facespace
