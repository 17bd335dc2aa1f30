// The sections of features_bench. Each prints a part of the table.

#ifndef FACESPACE_TESTS_BENCH_FEATURES_SECTIONS_H_
#define FACESPACE_TESTS_BENCH_FEATURES_SECTIONS_H_

namespace facespace {

void BenchDecoding();
void BenchPhotoFeatures();
void BenchMethods();
void BenchGalleryFeatures();
void BenchBulkFeatures();

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_FEATURES_SECTIONS_H_
