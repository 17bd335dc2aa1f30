#include <opencv2/core.hpp>

#include "core/model/model.h"
#include "core/tools/import/opencv.h"
#include "tests/fuzz/fuzzer.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

void FuzzOneInput(std::string_view bytes) {
  const auto recognizer = ReadOpenCvRecognizer(WriteScratchFile("recognizer", bytes), std::nullopt);
  RequireWellFormedStatus(recognizer.status());
  if (!recognizer.ok()) return;
  for (const int person : recognizer->linear.people) {
    Require(!recognizer->subjects.at(person).empty(), "each face has a subject");
  }
  const absl::StatusOr<std::string> file = BuildLinearModel(recognizer->linear);
  RequireWellFormedStatus(file.status());
  if (file.ok()) RequireWellFormedStatus(Model::Parse(*file).status());
}

}  // namespace

std::vector<std::string> MakeFuzzSeeds() {
  std::vector<std::string> seeds;
  for (const char* root : {"opencv_eigenfaces", "opencv_fisherfaces"}) {
    for (const char* format : {".yml", ".xml", ".json"}) {
      cv::FileStorage file(format, cv::FileStorage::WRITE | cv::FileStorage::MEMORY);
      file << root << "{" << "threshold" << 500.0;
      file << "mean" << cv::Mat(1, 9, CV_64F, 90.0) << "eigenvalues" << cv::Mat(2, 1, CV_64F, 40.0);
      file << "eigenvectors" << cv::Mat(cv::Mat::eye(9, 2, CV_64F));
      file << "projections" << "[" << cv::Mat(1, 2, CV_64F, 3.0) << cv::Mat(1, 2, CV_64F, -3.0)
           << "]";
      file << "labels" << cv::Mat(cv::Mat::eye(2, 1, CV_32S));
      file << "labelsInfo" << "[" << "{" << "label" << 1 << "value" << "Ada" << "}" << "]" << "}";
      seeds.push_back(file.releaseAndGetString());
      ValueOrThrow(ReadOpenCvRecognizer(WriteScratchFile("seed", seeds.back()), std::nullopt));
    }
  }
  return seeds;
}

}  // namespace facespace

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  facespace::FuzzOneInput(facespace::AsText(data, size));
  return 0;
}
