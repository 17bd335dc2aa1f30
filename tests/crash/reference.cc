#include "tests/crash/reference.h"

#include <algorithm>
#include <cstdlib>

#include "core/image/codec.h"
#include "core/model/model.h"
#include "facespace/v1/galleries.pb.h"
#include "proto/api/wire.h"
#include "tests/service/faces.h"
#include "tests/service/messages.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr int kImageCount = 8;

const std::vector<std::string>& GetImages() {
  static const auto kFiles = [] {
    std::vector<std::string> files(kImageCount);
    for (int i = 0; i < kImageCount; ++i) files[i] = RenderFacePng(i, 1);
    return files;
  }();
  return kFiles;
}

Operation MakeOperation(const ReferenceState& before, const std::string& method,
                        const std::string& text) {
  auto& factory = *google::protobuf::MessageFactory::generated_factory();
  const auto& descriptor = *GetApiDescriptor().FindMethodByName(method);
  Operation operation{.method = method, .request = {}, .response = {}, .after = before};
  operation.request.reset(factory.GetPrototype(descriptor.input_type())->New());
  operation.response.reset(factory.GetPrototype(descriptor.output_type())->New());
  google::protobuf::TextFormat::ParseFromString(text, operation.request.get());
  return operation;
}

bool HasImage(const ReferenceState::Subject& subject, int image_index) {
  return std::ranges::any_of(subject.images, [&](auto face) { return face.second == image_index; });
}

// Uses few names, so that operations often conflict.
struct EditGenerator {
  int NextInt(int bound) { return static_cast<int>(random() % bound); }

  // An operation on `subject`, with `expected_error` set if it does not exist.
  Operation MakeSubjectOperation(const std::string& method, const std::string& fields) const {
    Operation operation = MakeOperation(
        before, method, Cat("gallery: '", gallery, "' subject: '", subject, "' ", fields));
    if (!Has(subject)) operation.expected_error = v1::SUBJECT_NOT_FOUND;
    if (!before.galleries.contains(gallery)) operation.expected_error = v1::GALLERY_NOT_FOUND;
    return operation;
  }
  bool Has(const std::string& name) const {
    return before.galleries.contains(gallery) && before.galleries.at(gallery).contains(name);
  }

  Operation Enroll() {
    const int mode = std::max(NextInt(8) - 5, 0);
    const int image_index = NextInt(kImageCount);
    const std::string value = Cat(NextInt(3));
    Operation operation = MakeSubjectOperation(
        "Enroll", Cat("mode: ", mode, " max_face_distance: inf metadata { key: '", other,
                      "' value: '", value, "' }"));
    dynamic_cast<v1::EnrollRequest&>(*operation.request)
        .mutable_input()
        ->set_image(GetImages()[image_index]);
    const bool exists = mode == v1::ENROLL_MODE_NEW_SUBJECT && Has(subject);
    operation.expected_error = exists ? v1::SUBJECT_EXISTS : v1::ERROR_REASON_UNSPECIFIED;
    if (exists) return operation;
    ReferenceState::Subject& entry = operation.after.galleries[gallery][subject];
    entry.metadata[other] = value;
    if (mode == v1::ENROLL_MODE_REPLACE) {
      std::erase_if(entry.images, [&](auto face) { return face.second != image_index; });
    }
    if (!HasImage(entry, image_index)) entry.images[++operation.after.last_face] = image_index;
    return operation;
  }

  Operation DeleteSubject() const {
    Operation operation = MakeSubjectOperation("DeleteSubject", "");
    if (Has(subject)) operation.after.galleries[gallery].erase(subject);
    return operation;
  }

  Operation DeleteFace() const {
    if (!Has(subject)) return MakeSubjectOperation("DeleteFace", "face_id: 1");
    const int64_t face = before.galleries.at(gallery).at(subject).images.begin()->first;
    Operation operation = MakeSubjectOperation("DeleteFace", Cat("face_id: ", face));
    ReferenceState::Subjects& subjects = operation.after.galleries[gallery];
    subjects[subject].images.erase(face);
    if (subjects[subject].images.empty()) subjects.erase(subject);
    return operation;
  }

  Operation Rename() const {
    Operation operation = MakeSubjectOperation("UpdateSubject", Cat("new_subject: '", other, "'"));
    if (!Has(subject)) return operation;
    if (Has(other)) {
      operation.expected_error = v1::SUBJECT_EXISTS;
      return operation;
    }
    ReferenceState::Subjects& subjects = operation.after.galleries[gallery];
    subjects[other] = subjects.extract(subject).mapped();
    return operation;
  }

  Operation Merge() const {
    Operation operation = MakeSubjectOperation("MergeSubjects", Cat("into: '", other, "'"));
    if (!Has(subject)) return operation;
    if (!Has(other)) {
      operation.expected_error = v1::SUBJECT_NOT_FOUND;
      return operation;
    }
    ReferenceState::Subjects& subjects = operation.after.galleries[gallery];
    ReferenceState::Subject from = subjects.extract(subject).mapped();
    auto& metadata = subjects[other].metadata;
    metadata.merge(from.metadata);  // Leaves the keys that both have in `from`.
    for (const auto& [key, value] : from.metadata) {
      std::string name = key;
      for (int suffix = 2; metadata.emplace(name, value).first->second != value; ++suffix) {
        name = Cat(key, " (", suffix, ")");
      }
    }
    for (const auto& [face, image_index] : from.images) {
      if (!HasImage(subjects[other], image_index)) subjects[other].images[face] = image_index;
    }
    return operation;
  }

  Operation DeleteGallery() const {
    Operation operation =
        MakeOperation(before, "DeleteGallery", Cat("gallery: '", gallery, "' force: true"));
    if (operation.after.galleries.erase(gallery) == 0)
      operation.expected_error = v1::GALLERY_NOT_FOUND;
    operation.after.galleries["default"];
    return operation;
  }

  const ReferenceState& before;
  std::mt19937& random;
  const std::string gallery = NextInt(4) == 0 ? "second" : "default";
  const int number = NextInt(5);
  const std::string subject = Cat("s", number);
  const std::string other = Cat("s", (number + 1 + NextInt(4)) % 5);
};

template <typename Response>
Response CallOrThrow(const Caller& call, std::string_view method,
                     const google::protobuf::Message& request) {
  Response response;
  ValueOrThrow(call(method, request, response));
  return response;
}

void Require(bool condition, const char* what) {
  if (!condition) throw std::runtime_error(what);
}

const Model& GetParsedModel(int number) {
  static const std::shared_ptr<const Model> kModels[] = {
      ValueOrThrow(Model::Parse(GetSmallModel(0))), ValueOrThrow(Model::Parse(GetSmallModel(1)))};
  return *kModels[number];
}

// Checks the face's crop, weights and index entry, and returns its index in GetImages.
int VerifyFace(const Caller& call, const Model& model, const v1::GetFaceRequest& request,
               int subject_count) {
  const auto face = CallOrThrow<v1::Face>(call, "GetFace", request);
  const Crop crop = ValueOrThrow(ParseCrop(face.crop()));
  const auto image_index = std::ranges::find(GetImages(), EncodePng(crop.image));
  Require(image_index != GetImages().end(), "a crop is not an image that was sent");
  Require(std::ranges::equal(face.weights().values(), model.Project(crop).weights),
          "a face's weights are not those of the active model");
  const auto found = CallOrThrow<v1::IdentifyResponse>(
      call, "Identify", MakeIdentifyRequest(*image_index, 100, request.gallery()));
  const auto& candidates = found.faces(0).candidates();
  Require(candidates.size() == subject_count, "a search sees other subjects than the list");
  const auto own = std::ranges::find(candidates, request.subject(), &v1::Candidate::subject);
  Require(own != candidates.end() && own->face_id() == request.face_id(), "a search misses a face");
  return static_cast<int>(image_index - GetImages().begin());
}

}  // namespace

const std::string& GetSmallModel(int number) {
  const auto train = [](int components) {
    return TrainSyntheticModel({.method = Method::kEigenfaces,
                                .size = Size{12, 14},
                                .components = components,
                                .calibrate = false});
  };
  static const std::string kFiles[] = {train(8), train(12)};
  return kFiles[number];
}

Operation MakeRandomEdit(const ReferenceState& before, std::mt19937& random) {
  EditGenerator editor{before, random};
  const int choice = editor.NextInt(40);
  if (choice < 24) return editor.Enroll();
  if (choice < 28) return editor.DeleteSubject();
  if (choice < 32) return editor.DeleteFace();
  if (choice < 36) return editor.Rename();
  return choice < 39 ? editor.Merge() : editor.DeleteGallery();
}

Operation MakeRandomMaintenance(const ReferenceState& before, std::mt19937& random) {
  if (random() % 2 == 0) return MakeOperation(before, "Backup", "");
  Operation operation = MakeOperation(before, "ActivateModel", "");
  operation.after.model = 1 - before.model;
  dynamic_cast<v1::ActivateModelRequest&>(*operation.request)
      .set_model(GetSmallModel(operation.after.model));
  return operation;
}

Operation MakeRandomOperation(const ReferenceState& before, std::mt19937& random) {
  return random() % 7 == 0 ? MakeRandomMaintenance(before, random) : MakeRandomEdit(before, random);
}

ReferenceState ReadServiceState(const Caller& call) {
  ReferenceState actual;
  const auto status = CallOrThrow<v1::GetStatusResponse>(call, "GetStatus", v1::GetStatusRequest());
  actual.model = status.model().model_id() == GetParsedModel(0).id() ? 0 : 1;
  const auto list =
      CallOrThrow<v1::ListGalleriesResponse>(call, "ListGalleries", v1::ListGalleriesRequest());
  for (const v1::Gallery& gallery : list.galleries()) {
    ReferenceState::Subjects& subjects = actual.galleries[gallery.name()];
    const std::string in_gallery = Cat("gallery: '", gallery.name(), "'");
    const v1::ListSubjectsRequest all = Proto(in_gallery);
    const auto page = CallOrThrow<v1::ListSubjectsResponse>(call, "ListSubjects", all);
    for (const v1::Subject& subject : page.subjects()) {
      ReferenceState::Subject& entry = subjects[subject.subject()];
      entry.metadata.insert(subject.metadata().begin(), subject.metadata().end());
      const std::string of_subject = Cat(in_gallery, " subject: '", subject.subject(), "'");
      const v1::ListFacesRequest list_faces = Proto(of_subject);
      const auto faces = CallOrThrow<v1::ListFacesResponse>(call, "ListFaces", list_faces);
      for (const v1::Face& face : faces.faces()) {
        entry.images[face.face_id()] =
            VerifyFace(call, GetParsedModel(actual.model),
                       Proto(Cat(of_subject, " face_id: ", face.face_id())), page.subjects_size());
      }
    }
  }
  return actual;
}

int GetRoundCount(int default_count) {
  const char* const value = std::getenv("FACESPACE_TEST_ROUNDS");
  return value != nullptr ? std::stoi(value) : default_count;
}

}  // namespace facespace
