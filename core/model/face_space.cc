#include "core/model/face_space.h"

#include "core/model/picture.h"

namespace facespace {

GreyImage FaceSpace::MeanImage() const {
  return DrawValues(*this, mean, GetDisplayRange(*this, mean));
}

GreyImage FaceSpace::EigenfaceImage(int index) const {
  return DrawValues(*this, eigenface(index), GetValueRange(*this, eigenface(index)));
}

}  // namespace facespace
