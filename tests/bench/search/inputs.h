// Input data of the search benchmarks.

#ifndef FACESPACE_TESTS_BENCH_SEARCH_INPUTS_H_
#define FACESPACE_TESTS_BENCH_SEARCH_INPUTS_H_

#include <optional>
#include <span>
#include <vector>

#include "opencv2/face.hpp"

namespace facespace {

inline constexpr int kBenchDimensions = 128;

// Returns `rows` concatenated normal vectors with the given standard deviations. Deterministic.
std::vector<float> MakeNormalRows(size_t rows, std::span<const float> deviations);

struct OrlEigenfaces {
  std::vector<cv::Mat> images;
  std::vector<int> people;
  cv::Ptr<cv::face::EigenFaceRecognizer> recognizer;  // Trained on all of `images`.
};

// Returns nullopt if the data set is missing.
const std::optional<OrlEigenfaces>& GetOrl();

// Return each weight's standard deviation, or nothing if the data set is missing.
std::vector<float> GetOrlDeviations();
std::vector<float> ComputeStockDeviations();

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_SEARCH_INPUTS_H_
