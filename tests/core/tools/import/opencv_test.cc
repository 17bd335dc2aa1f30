#include "core/tools/import/opencv.h"

#include <opencv2/face/facerec.hpp>

#include "core/base/file.h"
#include "core/gallery/gallery.h"
#include "core/image/mat.h"
#include "core/train/dataset/dataset.h"
#include "core/train/dataset/weights_file.h"
#include "core/train/synthetic/render.h"
#include "proto/limits.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using cv::face::EigenFaceRecognizer;
using cv::face::FaceRecognizer;
using cv::face::FisherFaceRecognizer;

class OpenCvTest : public testing::Test {
 protected:
  void TrainOnRendered(FaceRecognizer& recognizer) {
    std::vector<cv::Mat> images;
    std::vector<int> labels;
    for (int i = 0; i < 12; ++i) {
      images.push_back(View(RenderFace(i / 3, MakeRenderParams(i / 3, i, {20, 24})).image).clone());
      labels.push_back(10 * (i / 3) - 10);
    }
    recognizer.train(images, labels);
  }

  absl::StatusOr<OpenCvRecognizer> ReadBytes(const std::string& bytes) {
    ValueOrThrow(WriteFileAtomically(directory_ / "bytes", bytes));
    return ReadOpenCvRecognizer(directory_ / "bytes", std::nullopt);
  }

  std::string Serialize(const FaceRecognizer& recognizer, const std::string& name) {
    recognizer.write(directory_ / name);
    return ValueOrThrow(ReadFile(directory_ / name, kMaxModelBytes));
  }

  // Runs the import-opencv command and loads both of its output files.
  void ExpectSameLabelsOnOrl(FaceRecognizer& recognizer, int expected_errors) {
    std::vector<cv::Mat> images;
    std::vector<int> labels;
    std::vector<GreyImage> probes;
    for (int i = 0;
         const LabelledImage& file : ValueOrThrow(ReadDataset(GetDataPath("orl"))).images) {
      probes.push_back(
          ValueOrThrow(DecodeImage(ValueOrThrow(ReadFile(file.path, kMaxImageBytes)))));
      if (i++ % 10 >= 5) continue;
      images.push_back(View(probes.back()).clone());
      labels.push_back(1 + i / 10);
      probes.pop_back();
    }
    recognizer.train(images, labels);
    recognizer.write(directory_ / "orl.yml");
    const ProcessResult run =
        RunProgram({"facespace-model", "import-opencv", directory_ / "orl.yml", "--out",
                    directory_ / "model", "--weights", directory_ / "people"});
    ASSERT_THAT(run.out, testing::HasSubstr("92x112")) << run.err;

    const auto model =
        ValueOrThrow(Model::Parse(ValueOrThrow(ReadFile(directory_ / "model", kMaxModelBytes))));
    GalleryWriter writer(model);
    WeightsReader reader = ValueOrThrow(WeightsReader::Open(directory_ / "people"));
    while (const auto face = ValueOrThrow(reader.Next())) {
      ASSERT_EQ(face->model_id(), model->id());
      writer.Add(std::stoi(face->subject()), reader.line(),
                 std::vector(face->weights().begin(), face->weights().end()));
    }
    const auto gallery = writer.Publish();
    int errors = 0;
    for (size_t i = 0; i < probes.size(); ++i) {
      int label = 0;
      double distance = 0;
      recognizer.predict(View(probes[i]), label, distance);
      const Candidate candidate =
          gallery->Identify(model->Project(CropAligned(probes[i])).weights, {.top_k = 1})
              .candidates.at(0);
      EXPECT_EQ(candidate.subject, label) << "probe " << i;
      EXPECT_NEAR(candidate.distance, distance, 1e-3 * distance) << "probe " << i;
      errors += label != labels[i];
    }
    // OpenCV's last eigenface is rounding noise, which can change the label of up to two probes.
    EXPECT_NEAR(errors, expected_errors, 2);
  }

  TempDir directory_;
};

TEST_F(OpenCvTest, EigenfacesGiveOpenCvsLabelForEveryOrlProbe) {
  REQUIRE_DATA("orl");
  ExpectSameLabelsOnOrl(*EigenFaceRecognizer::create(), 20);
}

TEST_F(OpenCvTest, FisherfacesGiveOpenCvsLabelForEveryOrlProbe) {
  REQUIRE_DATA("orl");
  ExpectSameLabelsOnOrl(*FisherFaceRecognizer::create(), 37);
}

TEST_F(OpenCvTest, EveryFormatGivesTheSameModelAndNames) {
  const auto recognizer = EigenFaceRecognizer::create(4, 900);
  TrainOnRendered(*recognizer);
  recognizer->setLabelInfo(0, "Zoe\u0308");
  recognizer->setLabelInfo(10, "A & B");
  recognizer->setLabelInfo(20, "A & B");
  const std::string model = ValueOrThrow(
      BuildLinearModel(ValueOrThrow(ReadBytes(Serialize(*recognizer, "a.yml"))).linear));
  for (const char* name : {"a.yml", "a.xml", "a.json", "a.yml.gz", "a.xml.gz", "a.json.gz"}) {
    SCOPED_TRACE(name);
    const OpenCvRecognizer read = ValueOrThrow(ReadBytes(Serialize(*recognizer, name)));
    EXPECT_THAT(read.subjects, testing::ElementsAre("-10", "Zo\u00EB", "A & B (10)", "A & B (20)"));
    EXPECT_EQ(read.linear.size, (Size{20, 24}));
    EXPECT_EQ(read.threshold, 900);
    EXPECT_TRUE(ValueOrThrow(BuildLinearModel(read.linear)) == model);
  }
}

TEST_F(OpenCvTest, InvalidFilesAreRejectedWithCause) {
  const auto recognizer = FisherFaceRecognizer::create();
  EXPECT_TRUE(
      FailsWith(ReadBytes(Serialize(*recognizer, "untrained.yml")), v1::MODEL_INVALID, "mean"));
  TrainOnRendered(*recognizer);
  for (const char* name : {"a.yml", "a.xml", "a.json", "a.yml.gz"}) {
    const std::string contents = Serialize(*recognizer, name);
    EXPECT_TRUE(FailsWith(ReadBytes(contents.substr(0, contents.size() / 2)), v1::MODEL_INVALID,
                          "truncated"))
        << name;
  }
  EXPECT_TRUE(FailsWith(ReadOpenCvRecognizer(directory_ / "a.yml", Size{9, 9}), v1::INVALID_REQUEST,
                        "20x24"));
  EXPECT_TRUE(FailsWith(ReadOpenCvRecognizer(directory_ / "absent", {}), v1::FILE_NOT_FOUND));
  const auto histograms = cv::face::LBPHFaceRecognizer::create(1, 4, 1, 1);
  TrainOnRendered(*histograms);
  EXPECT_TRUE(FailsWith(ReadBytes(Serialize(*histograms, "lbph.yml")), v1::MODEL_INVALID, "LBPH"));
  for (const std::string& text :
       {std::string(), "%YAML:1.0\n---\na: " + std::string(1 << 20, '[')}) {
    EXPECT_TRUE(FailsWith(ReadBytes(text), v1::MODEL_INVALID));
  }
}

}  // namespace
}  // namespace facespace
