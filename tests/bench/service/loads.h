// Models, images and workloads that the benchmark sections share.

#ifndef FACESPACE_TESTS_BENCH_SERVICE_LOADS_H_
#define FACESPACE_TESTS_BENCH_SERVICE_LOADS_H_

#include <opencv2/core.hpp>
#include <string>
#include <vector>

#include "client/load/driver.h"
#include "client/load/scenario.h"
#include "core/image/grey_image.h"
#include "tests/service/test_server.h"

namespace facespace {

// Encodes `image` in the format of `extension`, such as ".jpg".
std::string EncodeAs(const char* extension, const cv::Mat& image);

// Trains on all of ORL and returns the model file's contents.
std::string TrainOrlModel(std::vector<std::string> flags = {"--method", "eigenfaces",
                                                            "--components", "128"});

// Returns `count` evenly spaced images of the public data set `set`.
std::vector<LoadSample> LoadSamples(const char* set, size_t count);

// Returns ORL's images mirrored, as PGM, so that no probe duplicates an enrolled face.
std::vector<LoadSample> LoadMirroredOrl();

// Returns a colour JPEG of `size` that contains the face of `source`, with sensor noise.
LoadSample MakeEnlargedPhoto(const LoadSample& source, Size size);

inline constexpr Size kTwelveMegapixels{4000, 3000};

// Returns an Identify workload that expects the responses that `server` currently gives.
Workload MakeIdentifyWorkload(const TestServer& server, std::vector<LoadSample> samples,
                              const ScenarioOptions& options = {});

// As MakeIdentifyWorkload, without checking the responses.
Workload MakeUncheckedIdentifyWorkload(const std::vector<LoadSample>& probes);

// Returns a plan with enough concurrency to saturate a server.
LoadPlan MakeSaturatingPlan(double seconds);

// As RunLoad, but throws on an error or an incorrect response.
LoadResult RunLoadOrThrow(const ClientOptions& options, const Workload& workload,
                          const LoadPlan& plan, const LoadProgressCallback& watch = nullptr);

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_SERVICE_LOADS_H_
