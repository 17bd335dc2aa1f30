#include "core/tools/import/opencv.h"

#include <zlib.h>

#include <algorithm>
#include <map>
#include <memory>
#include <opencv2/core.hpp>
#include <set>
#include <sstream>

#include "core/base/file.h"
#include "core/base/unicode.h"
#include "core/tools/import/image_size.h"
#include "core/tools/import/isolate.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr size_t kMaxRecognizerBytes = size_t{1} << 30;

absl::StatusOr<std::string> ReadUnzipped(const std::filesystem::path& file) {
  const std::unique_ptr<gzFile_s, decltype(&gzclose)> stream(gzopen(file.c_str(), "rb"), gzclose);
  if (!stream) return FileError("read", file);
  std::string text;
  std::vector<char> block(1 << 20);
  for (int size = 0; (size = gzread(stream.get(), block.data(), block.size())) > 0;) {
    if (std::string_view(block.data(), size).contains('\0')) {
      return Error(v1::MODEL_INVALID, file.string(), " is not YAML, XML or JSON text");
    }
    if (text.size() + size > kMaxRecognizerBytes) {
      return Error(v1::LIMIT_EXCEEDED, file.string(), " holds more than 1 GiB of text");
    }
    text.append(block.data(), size);
  }
  int error = Z_OK;
  gzerror(stream.get(), &error);
  if (error == Z_ERRNO) return FileError("read", file);
  if (error != Z_OK)
    return Error(v1::MODEL_INVALID, file.string(), " is a damaged or truncated gzip file");
  return text;
}

// Validates the dimensions first, because OpenCV allocates the declared size before reading data.
absl::StatusOr<cv::Mat> ReadMatrix(const cv::FileNode& node, const char* name, int type) {
  if (!node.isMap()) return Error(v1::MODEL_INVALID, "it has no ", name);
  const int rows = node["rows"];
  const int columns = node["cols"];
  cv::Mat matrix;
  if (rows > 0 && columns > 0 && static_cast<size_t>(rows) * columns == node["data"].size())
    node >> matrix;
  if (matrix.empty() || matrix.channels() != 1) {
    return Error(v1::MODEL_INVALID, "the numbers in its ", name, " are missing or truncated");
  }
  matrix.convertTo(matrix, type);
  return matrix;
}

template <typename Number>
absl::StatusOr<std::vector<Number>> ReadNumbers(const cv::FileNode& node, const char* name) {
  FS_ASSIGN_OR_RETURN(const cv::Mat matrix, ReadMatrix(node, name, cv::DataType<Number>::type));
  return std::vector<Number>(matrix.begin<Number>(), matrix.end<Number>());
}

// Labels with the same name remain distinct subjects, as in OpenCV.
void AssignSubjectNames(const cv::FileNode& infos, OpenCvRecognizer& recognizer) {
  std::map<int, std::string> names;
  for (const cv::FileNode& info : infos) {
    if (info.isMap()) names[info["label"]] = ToNfc(info["value"].string()).value_or("");
  }
  std::map<int, int> people;
  std::map<std::string, int> name_counts;
  for (int& person : recognizer.linear.people) {
    const int label = person;
    if (people.emplace(label, people.size()).second) {
      recognizer.subjects.push_back(names[label].empty() ? Cat(label) : names[label]);
      ++name_counts[recognizer.subjects.back()];
    }
    person = people[label];
  }
  for (const auto& [label, person] : people) {
    std::string& subject = recognizer.subjects[person];
    if (name_counts[subject] > 1) subject += Cat(" (", label, ")");
  }
}

absl::StatusOr<OpenCvRecognizer> ReadRecognizer(const cv::FileStorage& storage) {
  if (storage["opencv_lbphfaces"].isMap()) {
    return Error(v1::MODEL_INVALID, "it is an LBPH recogniser, which has no eigenspace; train on ",
                 "its images instead");
  }
  const bool eigen = storage["opencv_eigenfaces"].isMap();
  const cv::FileNode root = storage[eigen ? "opencv_eigenfaces" : "opencv_fisherfaces"];
  if (!root.isMap())
    return Error(v1::MODEL_INVALID, "it has no opencv_eigenfaces or opencv_fisherfaces");

  OpenCvRecognizer recognizer;
  LinearModel& linear = recognizer.linear;
  linear.method = eigen ? "opencv-eigenfaces" : "opencv-fisherfaces";
  FS_ASSIGN_OR_RETURN(linear.mean, ReadNumbers<float>(root["mean"], "mean"));
  FS_ASSIGN_OR_RETURN(linear.people, ReadNumbers<int>(root["labels"], "labels"));
  FS_ASSIGN_OR_RETURN(const cv::Mat columns,
                      ReadMatrix(root["eigenvectors"], "eigenvectors", CV_32F));
  linear.matrix = cv::Mat(columns.t()).reshape(1, 1);
  if (eigen) {
    FS_ASSIGN_OR_RETURN(linear.eigenvalues, ReadNumbers<float>(root["eigenvalues"], "eigenvalues"));
  }
  bool sizes_match =
      columns.rows == std::ssize(linear.mean) && root["projections"].size() == linear.people.size();
  for (const cv::FileNode& projection : root["projections"]) {
    FS_ASSIGN_OR_RETURN(const std::vector<float> weights,
                        ReadNumbers<float>(projection, "projections"));
    sizes_match = sizes_match && std::ssize(weights) == columns.cols;
    linear.weights.append_range(weights);
  }
  if (!sizes_match)
    return Error(v1::MODEL_INVALID,
                 "its mean, eigenvectors, projections and labels differ in size");
  if (const auto [low, high] = std::ranges::minmax(linear.mean);
      !(low >= 0 && high > 1 && high <= 255)) {
    return Error(v1::MODEL_INVALID, "it was not trained on grey levels from 0 to 255");
  }
  AssignSubjectNames(root["labelsInfo"], recognizer);
  if (root["threshold"].isReal()) recognizer.threshold = root["threshold"];
  return recognizer;
}

// Calls `visit` on each field of the recognizer, in serialization order.
template <typename Visit>
void ForEachField(std::string& error, OpenCvRecognizer& recognizer, const Visit& visit) {
  LinearModel& linear = recognizer.linear;
  visit(error);
  visit(linear.method);
  for (auto* numbers : {&linear.mean, &linear.matrix, &linear.eigenvalues, &linear.weights})
    visit(*numbers);
  visit(linear.people);
  recognizer.subjects.resize(std::set(linear.people.begin(), linear.people.end()).size());
  for (std::string& subject : recognizer.subjects) visit(subject);
  std::vector<float> threshold = {recognizer.threshold};
  visit(threshold);
  recognizer.threshold = threshold[0];
}

std::string ParseToBytes(const std::string& text) {
  const cv::FileStorage storage(text, cv::FileStorage::READ | cv::FileStorage::MEMORY);
  absl::StatusOr<OpenCvRecognizer> read = ReadRecognizer(storage);
  std::string error(read.status().message());
  if (!read.ok()) read.emplace();
  std::string bytes;
  ForEachField(error, *read, [&](const auto& field) {
    const size_t count = field.size();
    bytes.append(reinterpret_cast<const char*>(&count), sizeof(count));
    bytes.append(reinterpret_cast<const char*>(field.data()), count * sizeof(field[0]));
  });
  return bytes;
}

// Parses in a child process, because OpenCV crashes on some corrupt files, such as XML that is
// truncated within a tag.
absl::StatusOr<OpenCvRecognizer> ParseRecognizer(const std::string& text) {
  const int cpu_seconds = 1 + static_cast<int>(text.size() >> 20);
  std::optional<std::string> bytes = RunIsolated([&] { return ParseToBytes(text); }, cpu_seconds);
  if (!bytes) {
    return Error(v1::MODEL_INVALID,
                 "it is damaged, truncated, or not the YAML, XML or JSON that OpenCV writes");
  }
  std::istringstream stream(*std::move(bytes));
  std::string error;
  OpenCvRecognizer recognizer;
  ForEachField(error, recognizer, [&](auto& field) {
    size_t count = 0;
    stream.read(reinterpret_cast<char*>(&count), sizeof(count));
    field.resize(count);
    stream.read(reinterpret_cast<char*>(field.data()), count * sizeof(field[0]));
  });
  if (!error.empty()) return Error(v1::MODEL_INVALID, error);
  return recognizer;
}

}  // namespace

absl::StatusOr<OpenCvRecognizer> ReadOpenCvRecognizer(const std::filesystem::path& file,
                                                      std::optional<Size> size) {
  FS_ASSIGN_OR_RETURN(const std::string text, ReadUnzipped(file));
  absl::StatusOr<OpenCvRecognizer> recognizer = ParseRecognizer(text);
  if (!recognizer.ok()) return Annotate(recognizer.status(), "cannot import " + file.string());
  FS_ASSIGN_OR_RETURN(recognizer->linear.size, ChooseImageSize(recognizer->linear.mean, size));
  return recognizer;
}

}  // namespace facespace
