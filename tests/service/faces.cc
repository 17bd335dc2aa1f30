#include "tests/service/faces.h"

#include "core/image/codec.h"
#include "core/train/methods/train.h"
#include "core/train/synthetic/render.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

GreyImage RenderTestFace(int person, int sample) {
  return RenderFace(person, MakeRenderParams(person, sample, kTestFaceSize)).image;
}

}  // namespace

std::string RenderFacePng(int person, int sample) {
  return EncodePng(RenderTestFace(person, sample));
}

std::string TrainSyntheticModel(const TrainOptions& options) {
  std::vector<Example> examples;
  std::vector<Crop> crops;
  for (int person = 100; person < 130; ++person) {
    for (int sample = 1; sample <= 5; ++sample) {
      examples.push_back({Cat(person)});
      crops.push_back(CropAligned(RenderTestFace(person, sample)));
    }
  }
  return ValueOrThrow(Train(TrainingSet(examples, crops), options)).bytes;
}

const std::string& GetTestModel() {
  static const std::string kModel = TrainSyntheticModel({});
  return kModel;
}

v1::EnrollRequest MakeEnrollRequest(const std::string& subject, const std::string& image,
                                    const std::string& gallery) {
  v1::EnrollRequest request;
  request.set_gallery(gallery);
  request.set_subject(subject);
  request.mutable_input()->set_image(image);
  return request;
}

v1::IdentifyRequest MakeIdentifyRequest(const std::string& image, int top_k,
                                        const std::string& gallery) {
  v1::IdentifyRequest request;
  request.set_gallery(gallery);
  request.set_top_k(top_k);
  request.mutable_input()->set_image(image);
  return request;
}

}  // namespace facespace
