// The sections of service_bench. Each prints its figures.

#ifndef FACESPACE_TESTS_BENCH_SERVICE_SECTIONS_H_
#define FACESPACE_TESTS_BENCH_SERVICE_SECTIONS_H_

namespace facespace {

void BenchOrlGallery();
void BenchLargeGallery();
void BenchWeights();
void BenchPhoto();
void BenchNetwork();
void BenchInterferenceAligned();
void BenchInterferencePhotos();
void BenchOverload();
void BenchMemory();
void BenchSoak();

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_SERVICE_SECTIONS_H_
