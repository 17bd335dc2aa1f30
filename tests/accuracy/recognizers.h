// One gallery under one model, in the library or in a server.

#ifndef FACESPACE_TESTS_ACCURACY_RECOGNIZERS_H_
#define FACESPACE_TESTS_ACCURACY_RECOGNIZERS_H_

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/base/file.h"
#include "core/gallery/gallery.h"
#include "core/train/methods/samples.h"
#include "proto/limits.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {

struct Picture {
  const TrainingSet* set = nullptr;
  size_t index = 0;
};

// Subject s has the pictures at s - 1.
using Roster = std::vector<std::vector<Picture>>;

inline std::vector<Projection> ProjectAll(const Model& model, const TrainingSet& set) {
  std::vector<Projection> all(set.size());
  ValueOrThrow(ForEachCrop(set, 0, 1, set.size(),
                           [&](size_t i, const Crop& crop) { all[i] = model.Project(crop); }));
  return all;
}

// The file's central face.
inline v1::Input ReadInputFile(const std::filesystem::path& path) {
  v1::Input input;
  input.set_image(ValueOrThrow(ReadFile(path, kMaxImageBytes)));
  input.set_face(v1::FACE_CHOICE_CENTRAL);
  return input;
}

// It projects each picture once, so it suits many galleries.
class LibraryRecognizer {
 public:
  explicit LibraryRecognizer(std::string_view model) : model_(ValueOrThrow(Model::Parse(model))) {}

  // In place of the last gallery. What the model takes for no face is left out, as a server would.
  void Enroll(const Roster& roster) {
    GalleryWriter writer(model_);
    FaceId face = 0;
    for (size_t i = 0; i < roster.size(); ++i) {
      for (const Picture picture : roster[i]) {
        if (Project(picture).fit->is_face()) writer.Add(i + 1, ++face, Project(picture).weights);
      }
    }
    gallery_ = writer.Publish();
  }

  // 0 if it gets no name.
  SubjectId Identify(Picture picture) {
    const Projection& probe = Project(picture);
    const Decision decision = gallery_->Identify(probe.weights, {});
    return decision.match && probe.fit->is_face() ? decision.match->subject : 0;
  }

  bool Verify(SubjectId claim, Picture picture) {
    const Projection& probe = Project(picture);
    return probe.fit->is_face() &&
           gallery_->Verify(claim, probe.weights, {.false_match_rate = 0.001}).match;
  }

 private:
  const Projection& Project(Picture picture) {
    std::vector<Projection>& all = projections_[picture.set];
    if (all.empty()) all = ProjectAll(*model_, *picture.set);
    return all[picture.index];
  }

  std::shared_ptr<const Model> model_;
  std::map<const TrainingSet*, std::vector<Projection>> projections_;
  std::shared_ptr<const Gallery> gallery_;
};

// The same by calls at their default settings, each of which carries the picture's file.
class ServerRecognizer {
 public:
  explicit ServerRecognizer(std::string_view model) : server_(std::string(model)) {}

  void Enroll(const Roster& roster) {
    v1::CreateGalleryRequest create;
    create.set_gallery(gallery_ += "+");
    ValueOrThrow(server_.client().CreateGallery(create));
    for (size_t i = 0; i < roster.size(); ++i) {
      for (const Picture picture : roster[i]) {
        auto request = MakeRequest<v1::EnrollRequest>(picture);
        request.set_subject(Cat(i + 1));
        const absl::Status enrolled = server_.client().Enroll(request).status();
        if (GetErrorReason(enrolled) != v1::NOT_A_FACE) ValueOrThrow(enrolled);
      }
    }
  }

  SubjectId Identify(Picture picture) const {
    const auto answer =
        ValueOrThrow(server_.client().Identify(MakeRequest<v1::IdentifyRequest>(picture)));
    const std::string& name = answer.faces().at(0).subject();
    return name.empty() ? 0 : std::stoi(name);
  }

  bool Verify(SubjectId claim, Picture picture) const {
    auto request = MakeRequest<v1::VerifyRequest>(picture);
    request.set_subject(Cat(claim));
    const auto answer = server_.client().Verify(request);
    return !absl::IsNotFound(answer.status()) &&
           ValueOrThrow(answer).verdict() == v1::VERDICT_MATCH;
  }

 private:
  template <typename Request>
  Request MakeRequest(Picture picture) const {
    Request request;
    request.set_gallery(gallery_);
    *request.mutable_input() = ReadInputFile(picture.set->example(picture.index).path);
    return request;
  }

  TestServer server_;
  std::string gallery_ = "draw";
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_ACCURACY_RECOGNIZERS_H_
