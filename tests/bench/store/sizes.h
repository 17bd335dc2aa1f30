// Time, memory and disk use of a real server as its store grows.

#ifndef FACESPACE_TESTS_BENCH_STORE_SIZES_H_
#define FACESPACE_TESTS_BENCH_STORE_SIZES_H_

namespace facespace {

// Each prints a table for a tenth of `faces`, and for all of them.
void MeasureSqlite(int faces);
void MeasurePostgres(int faces);

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_STORE_SIZES_H_
