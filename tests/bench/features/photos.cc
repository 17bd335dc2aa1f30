// Benchmarks of image decoding and of the RPCs that take a photo.

#include <opencv2/imgcodecs.hpp>

#include "client/load/fill.h"
#include "core/base/file.h"
#include "core/gallery/gallery.h"
#include "core/image/codec.h"
#include "core/image/mat.h"
#include "core/locate/find_faces.h"
#include "core/stock/stock_model.h"
#include "proto/limits.h"
#include "tests/bench/features/sections.h"
#include "tests/bench/features/table.h"
#include "tests/bench/service/loads.h"
#include "tests/service/messages.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr int kTrackFrames = 10;

cv::Mat DecodeWithOpenCv(const std::string& file, cv::ImreadModes mode) {
  return cv::imdecode(
      {reinterpret_cast<const uint8_t*>(file.data()), static_cast<int>(file.size())}, mode);
}

Baseline MeasureOpenCvDecoding(const std::string& file) {
  return {"OpenCV's decoding",
          MeasureMedianMs([&] { DecodeWithOpenCv(file, cv::IMREAD_GRAYSCALE); })};
}

// Returns a 10x10 mosaic of LFW photos.
std::string MakeGroupPhoto() {
  cv::Mat1b group(2500, 2500);
  for (int i = 0; const LoadSample& sample : LoadSamples("lfw", 100)) {
    View(ValueOrThrow(DecodeImage(sample.input.image())))
        .copyTo(group(cv::Rect(i % 10 * 250, i / 10 * 250, 250, 250)));
    ++i;
  }
  return EncodeAs(".jpg", group);
}

// The stock model and a gallery, both in process and in a server.
class PhotoBenchmark {
 public:
  PhotoBenchmark() {
    const std::vector<LoadSample> people = LoadSamples("lfw", 200);
    subject_ = people[0].label;
    ValueOrThrow(FillGallery(server_.client(), "", people, 200));
    GalleryWriter writer(model_);
    for (int64_t id = 0;
         const LoadSample& face : ValueOrThrow(ProjectSamples(server_.client(), people))) {
      ++id;
      writer.Add(id, id, WeightsOf(face.input));
    }
    gallery_ = writer.Publish();
  }

  void Print(const std::string& title, const std::string& photo, bool every_feature) const {
    PrintHeading(title);
    const std::string file = server_.Save("photo.jpg", photo);
    const auto find = [&] { return ValueOrThrow(FindFaces(InputKind::kPhoto, {photo})).faces; };
    const auto crop = [&] { return find().at(0).crop; };
    const auto weights = [&] { return model_->Project(crop()).weights; };
    const auto print_row = [&]<typename Request>(
                               const char* method, Request request, const Work& library,
                               std::vector<std::string> command, const Baseline& baseline = {}) {
      request.mutable_input()->set_image(photo);
      command.push_back(file);
      PrintFeature({.name = command[0],
                    .library = library,
                    .method = method,
                    .request = Shared(std::move(request)),
                    .command = command,
                    .baseline = baseline},
                   &server_);
    };
    print_row("Detect", v1::DetectRequest(), find, {"detect"}, MeasureOpenCvDecoding(photo));
    const Work identify = [&] {
      for (const FoundFace& face : find())
        gallery_->Identify(model_->Project(face.crop).weights, {});
    };
    print_row("Identify", v1::IdentifyRequest(), identify, {"identify"});
    if (!every_feature) return;

    v1::VerifyRequest claim;
    claim.set_subject(subject_);
    print_row("Verify", claim, [&] { gallery_->Verify(1, weights(), {}); }, {"verify", subject_});
    print_row("FaceScore", v1::FaceScoreRequest(), weights, {"score"});
    print_row("Reconstruct", v1::ReconstructRequest(),
              [&] { ValueOrThrow(model_->Reconstruct(crop(), 1000)); }, {"reconstruct"});
    v1::ExplainRequest explanation;
    explanation.mutable_input()->set_image(photo);
    PrintFeature({.name = "explain", .method = "Explain", .request = Shared(explanation)},
                 &server_);
    v1::CompareRequest pair;
    pair.mutable_first()->set_image(photo);
    pair.mutable_second()->set_image(photo);
    PrintFeature({.name = "compare",
                  .library = [&] { gallery_->Compare(weights(), weights(), {}); },
                  .method = "Compare",
                  .request = Shared(pair),
                  .command = {"compare", file, file}},
                 &server_);
    v1::EnrollRequest enrolment = MakeEnrollRequest("new", photo);
    enrolment.mutable_input()->set_face(v1::FACE_CHOICE_CENTRAL);
    PrintFeature(
        {.name = "enroll",
         .method = "Enroll",
         .request = Shared(enrolment),
         .command = {"enroll", "--face", "central", "new", file},
         .prepare = [&] { server_.client().DeleteSubject(Proto("subject: 'new'")).IgnoreError(); }},
        &server_);
    std::vector<std::string> frames(kTrackFrames, file);
    frames.insert(frames.begin(), "track");
    PrintFeature({.name = Cat("track, ", kTrackFrames, " frames"),
                  .grpc = [&] { Track(photo); },
                  .command = frames},
                 &server_);
  }

 private:
  void Track(const std::string& photo) const {
    auto stream = server_.client().Track();
    v1::TrackRequest frame;
    frame.mutable_input()->set_image(photo);
    for (int i = 0; i < kTrackFrames; ++i) {
      if (!stream.Write(frame) || !stream.Read()) ValueOrThrow(stream.Finish());
    }
  }

  const TestServer server_{/*model=*/""};
  const std::shared_ptr<const Model> model_ = ValueOrThrow(Model::Parse(StockModelBytes()));
  std::shared_ptr<const Gallery> gallery_;
  std::string subject_;
};

}  // namespace

void BenchDecoding() {
  PrintHeading("Decoding in full");
  const LoadSample source = LoadSamples("lfw", 1)[0];
  for (const Size size : {Size{250, 250}, kTwelveMegapixels}) {
    const cv::Mat image =
        DecodeWithOpenCv(MakeEnlargedPhoto(source, size).input.image(), cv::IMREAD_COLOR);
    for (const char* format : {".jpg", ".png", ".webp", ".tiff", ".bmp", ".ppm"}) {
      std::string file = EncodeAs(format, image);
      // An uncompressed 12-megapixel colour image exceeds kMaxImageBytes.
      const int rows = file.size() > kMaxImageBytes ? size.height / 2 : size.height;
      if (rows != size.height) file = EncodeAs(format, image.rowRange(0, rows));
      PrintFeature({.name = Cat(format + 1, ", ", size.width, "x", rows),
                    .library = [&] { ValueOrThrow(DecodeImage(file)); },
                    .baseline = MeasureOpenCvDecoding(file)});
    }
  }
  // OpenCV supports neither GIF nor HEIC.
  for (const auto& entry : std::filesystem::directory_iterator(GetDataPath("formats/same-face"))) {
    if (entry.path().extension() != ".gif" && entry.path().extension() != ".heic") continue;
    const std::string file = ValueOrThrow(ReadFile(entry.path(), kMaxImageBytes));
    const Size size = ValueOrThrow(PeekImageSize(file));
    PrintFeature({.name = Cat(entry.path().filename().string(), ", ", size.width, "x", size.height),
                  .library = [&] { ValueOrThrow(DecodeImage(file)); }});
  }
}

void BenchPhotoFeatures() {
  const PhotoBenchmark rows;
  const LoadSample source = LoadSamples("lfw", 3)[1];
  const auto enlarged = [&](Size size) { return MakeEnlargedPhoto(source, size).input.image(); };
  rows.Print("250x250", source.input.image(), /*every_feature=*/true);
  rows.Print("1280x720", enlarged({1280, 720}), /*every_feature=*/false);
  rows.Print("12 megapixels", enlarged(kTwelveMegapixels), /*every_feature=*/true);
  rows.Print("108 megapixels", enlarged({12'000, 9000}), /*every_feature=*/false);
  rows.Print("100 people, 2500x2500", MakeGroupPhoto(), /*every_feature=*/false);
}

}  // namespace facespace
