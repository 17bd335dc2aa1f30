// The sections of search_bench. Each prints a table, and returns false if a result was incorrect.

#ifndef FACESPACE_TESTS_BENCH_SEARCH_SECTIONS_H_
#define FACESPACE_TESTS_BENCH_SEARCH_SECTIONS_H_

namespace facespace {

// A million rows, against FAISS.
bool BenchScan();

// A small gallery from pixels, against OpenCV.
bool BenchPredict();

// Loading a gallery and changing it.
bool BenchWrites();

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_SEARCH_SECTIONS_H_
