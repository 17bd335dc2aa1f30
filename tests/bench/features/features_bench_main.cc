// features_bench [SECTION...]: times each feature through each interface, against a baseline.

#include "tests/bench/features/sections.h"
#include "tests/bench/service/runner.h"

int main(int argc, char** argv) {
  const facespace::BenchSection sections[] = {
      {"decoding", facespace::BenchDecoding, {"lfw", "formats"}},
      {"photos", facespace::BenchPhotoFeatures, {"lfw"}},
      {"methods", facespace::BenchMethods, {"orl"}},
      {"gallery", facespace::BenchGalleryFeatures, {"orl"}},
      {"bulk", facespace::BenchBulkFeatures, {"orl"}},
  };
  return facespace::RunBenchSections(sections, {argv + 1, argv + argc});
}
