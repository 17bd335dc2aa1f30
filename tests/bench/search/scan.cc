#include <sys/mman.h>

#include <cmath>
#include <cstring>
#include <fstream>
#include <sstream>

#include "core/search/distance.h"
#include "core/search/index.h"
#include "tests/bench/search/inputs.h"
#include "tests/bench/search/sections.h"
#include "tests/bench/search/timing.h"
#include "tests/support/process.h"

namespace facespace {
namespace {

constexpr size_t kScanRows = 1'000'000;
constexpr size_t kBatchSize = 256;
constexpr size_t kSingleQueryCount = 40;
constexpr size_t kTopK = 10;
constexpr int kScanRounds = 5;  // Rounds are interleaved, because machine speed drifts.

struct ScanResult {
  Timings single, batch;
  std::vector<size_t> nearest;  // kTopK rows for each query.
};

// The queries, then the rows.
struct ScanInput {
  std::span<const float> query(size_t i) const { return {&vectors[i * size], size}; }
  std::span<const float> row(size_t i) const { return query(kBatchSize + i); }

  Metric metric;
  size_t size;
  std::vector<float> vectors;
};

ScanInput MakeInput(Metric metric, std::span<const float> deviations) {
  ScanInput input{metric, deviations.size(), MakeNormalRows(kBatchSize + kScanRows, deviations)};
  for (size_t i = 0; metric == Metric::kCosine && i < kBatchSize + kScanRows; ++i) {
    const auto scale = static_cast<float>(1 / std::sqrt(Dot(input.query(i), input.query(i))));
    for (float& value : std::span(&input.vectors[i * input.size], input.size)) value *= scale;
  }
  return input;
}

Index BuildIndex(const ScanInput& input) {
  IndexWriter writer({static_cast<int>(input.size), input.metric});
  for (FaceId id = 1; id <= FaceId{kScanRows}; ++id) writer.Add(id, id, input.row(id - 1));
  return writer.Publish();
}

// Returns whether a batch and single queries agree.
bool RunFacespace(const Index& index, const ScanInput& input, ScanResult& result) {
  std::vector<Query> queries(kBatchSize);
  for (size_t i = 0; i < kBatchSize; ++i) queries[i] = {input.query(i), {.top_k = kTopK}};
  std::vector<std::vector<Hit>> batch, singles(kBatchSize);
  for (int round = 0; round < 2; ++round) {
    result.batch.values.push_back(Milliseconds([&] { batch = index.SearchBatch(queries); }) /
                                  kBatchSize);
  }
  result.nearest.clear();
  for (size_t i = 0; i < kBatchSize; ++i) {
    result.single.values.push_back(
        Milliseconds([&] { singles[i] = index.Search(queries[i].weights, queries[i].options); }));
    for (const Hit& hit : singles[i]) result.nearest.push_back(hit.face - 1);
  }
  return batch == singles;
}

template <typename Number>
void AppendLine(std::istream& in, std::vector<Number>& numbers) {
  std::string line;
  std::getline(in, line);
  std::istringstream words(line);
  numbers.insert(numbers.end(), std::istream_iterator<Number>(words), {});
}

// `file` holds the input's vectors. Returns whether FAISS ran.
bool RunFaiss(const ScanInput& input, const std::string& file, ScanResult& result,
              std::string& version) {
  const ProcessResult process =
      RunProgram({FACESPACE_FAISS_PEER, FACESPACE_FAISS_PREFIX, file,
                  input.metric == Metric::kCosine ? "cosine" : "l2", std::to_string(input.size),
                  std::to_string(kBatchSize), std::to_string(kSingleQueryCount)});
  if (process.exit_code != 0) {
    absl::PrintF("FAISS did not run. It needs micromamba or python3-faiss.\n%s", process.err);
    return false;
  }
  std::istringstream out(process.out);
  std::getline(out, version);
  AppendLine(out, result.single.values);
  AppendLine(out, result.batch.values);
  result.nearest.clear();
  AppendLine(out, result.nearest);
  return true;
}

// FAISS accumulates in float, so it may reorder rows whose distances differ by rounding error.
bool HaveSameResults(const ScanInput& input, const ScanResult& ours, const ScanResult& theirs) {
  for (size_t i = 0; i < kBatchSize * kTopK; ++i) {
    const float our = Distance(input.metric, input.query(i / kTopK), input.row(ours.nearest[i]));
    const float their =
        Distance(input.metric, input.query(i / kTopK), input.row(theirs.nearest[i]));
    if (std::abs(our - their) > 1e-5 * our) return false;
  }
  return true;
}

// Returns the time that memchr takes over a buffer as large as all the codes.
double MeasureMemoryReadMs(size_t dimensions) {
  const size_t planes = (dimensions - 1) / kPlaneDimensions + 1;
  const size_t bytes =
      kScanRows / kBlockRows * (planes * sizeof(PlaneCodes) + 2 * sizeof(CodeLine));
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, bytes, MADV_HUGEPAGE);
  std::memset(memory, 1, bytes);
  Timings timings;
  const void* volatile found = nullptr;
  for (int round = 0; round < 21; ++round) {
    timings.values.push_back(Milliseconds([&] { found = std::memchr(memory, round + 2, bytes); }));
  }
  munmap(memory, bytes);
  return timings.median();
}

}  // namespace

bool BenchScan() {
  constexpr char kRow[] = "%-16s %-7s %-22s %-20s %6s  %s\n";
  absl::PrintF("Exact top %d of %d rows, one thread. Median ms a query (quartiles).\n", kTopK,
               kScanRows);
  absl::PrintF(kRow, "rows", "queries", "facespace", "FAISS flat", "ratio", "reading all codes");
  bool correct = true;
  std::string version = "absent";
  for (const auto& [name, metric, deviations] :
       {std::tuple("isotropic", Metric::kCosine, std::vector<float>(kBenchDimensions, 1)),
        std::tuple("stock spectrum", Metric::kCosine, ComputeStockDeviations()),
        std::tuple("ORL spectrum", Metric::kL2, GetOrlDeviations())}) {
    if (deviations.empty()) {
      absl::PrintF("%-16s skipped: its data set is missing\n", name);
      continue;
    }
    const ScanInput input = MakeInput(metric, deviations);
    const Index index = BuildIndex(input);
    const TempDir directory;
    std::ofstream(directory / "vectors")
        .write(reinterpret_cast<const char*>(input.vectors.data()),
               static_cast<std::streamsize>(input.vectors.size() * sizeof(float)));
    ScanResult ours, theirs;
    Timings reading;
    bool peer = true;
    for (int round = 0; round < kScanRounds; ++round) {
      if (!RunFacespace(index, input, ours)) return false;
      reading.values.push_back(MeasureMemoryReadMs(input.size));
      peer = peer && RunFaiss(input, directory / "vectors", theirs, version);
    }
    for (const auto timings : {&ScanResult::single, &ScanResult::batch}) {
      const bool single = timings == &ScanResult::single;
      const Timings &our = ours.*timings, &their = theirs.*timings;
      absl::PrintF(kRow, name, std::to_string(single ? 1 : kBatchSize), our.Text(),
                   peer ? their.Text() : "",
                   peer ? absl::StrFormat("%.1fx", their.median() / our.median()) : "",
                   single ? absl::StrFormat("%.3g", reading.median()) : "");
    }
    correct = correct && (!peer || HaveSameResults(input, ours, theirs));
  }
  absl::PrintF("FAISS %s\n\n", version);
  return correct;
}

}  // namespace facespace
