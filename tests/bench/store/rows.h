// The faces that the benchmark stores, and a raw SQLite baseline for the same data.

#ifndef FACESPACE_TESTS_BENCH_STORE_ROWS_H_
#define FACESPACE_TESTS_BENCH_STORE_ROWS_H_

#include <array>
#include <filesystem>
#include <string>

namespace facespace {

inline constexpr int kRowWeights = 128;
inline constexpr int kRowsPerCommit = 5000;

// Each row is its subject's only face, which is the server's worst case.
std::string GetRowName(int row);
std::array<float, kRowWeights> MakeRowWeights(int row);

// Inserts into one table, in synced commits of kRowsPerCommit rows.
void WriteBareRows(const std::filesystem::path& file, int rows);
// Reads into one array of names and one of weights.
void ReadBareRows(const std::filesystem::path& file, int rows);

// Evicts the files in `directory` from the page cache.
void EvictFromCache(const std::filesystem::path& directory);

}  // namespace facespace

#endif  // FACESPACE_TESTS_BENCH_STORE_ROWS_H_
