#include "core/search/index.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "core/search/distance.h"
#include "gmock/gmock.h"
#include "tests/core/search/each_target.h"
#include "tests/core/search/vectors.h"

namespace facespace {

void PrintTo(const Hit& hit, std::ostream* out) {
  *out << "subject " << hit.subject << " face " << hit.face << " at " << hit.distance;
}

namespace {

using Faces = std::map<FaceId, std::pair<SubjectId, std::vector<float>>>;

std::vector<Hit> SearchBruteForce(Metric metric, const Faces& faces, std::span<const float> query,
                                  const SearchOptions& options) {
  std::vector<Hit> all, hits;
  for (const auto& [face, entry] : faces) {
    all.push_back({entry.first, face, Distance(metric, query, entry.second)});
  }
  std::sort(all.begin(), all.end());
  std::set<SubjectId> seen;
  for (const Hit& hit : all) {
    if (std::ssize(hits) == options.top_k || hit.distance > options.max_distance) break;
    if (options.filter && !options.filter(hit.subject)) continue;
    if (seen.insert(hit.subject).second) hits.push_back(hit);
  }
  return hits;
}

// An IndexWriter, with a reference copy of the faces that it should contain.
struct IndexFixture {
  IndexFixture(Metric metric, Distribution distribution, int size)
      : metric(metric), writer({size, metric}), source(distribution, size, size), rng(size) {}

  void Add(int count, int subjects) {
    while (count > 0) {
      const FaceId face = 1 + rng() % 10'000'000;  // Ties must break by id, not insertion order.
      const auto [entry, added] = faces.try_emplace(face, 1 + rng() % subjects, source.Next());
      if (added) writer.Add(entry->second.first, face, entry->second.second);
      count -= added ? 1 : 0;
    }
  }

  void Remove(unsigned percent) {
    std::erase_if(faces, [&](const auto& entry) {
      if (rng() % 100 >= percent) return false;
      writer.Remove(entry.second.first, entry.first);
      return true;
    });
  }

  void ExpectExact(const Index& index, int count, const SearchOptions& options, int threads = 1) {
    std::vector<std::vector<float>> vectors(count);
    std::vector<Query> queries;
    for (int i = 0; i < count; ++i) {
      const auto member = faces.lower_bound(rng() % 10'000'000);
      vectors[i] = i % 3 == 1 && member != faces.end() ? member->second.second : source.Next();
      queries.push_back({vectors[i], options});
      queries[i].options.top_k += i % 2;
    }
    const auto batch = index.SearchBatch(queries, threads);
    for (int i = 0; i < count; ++i) {
      const auto& [query, query_options] = queries[i];
      const std::vector<Hit> expected = SearchBruteForce(metric, faces, query, query_options);
      ASSERT_EQ(batch[i], expected);
      ASSERT_EQ(index.Search(query, query_options), expected);
      for (const Hit& hit : expected) ASSERT_EQ(index.Measure(hit.subject, query), hit);
    }
  }

  Metric metric;
  IndexWriter writer;
  Faces faces;
  VectorSource source;
  std::mt19937 rng;
};

TEST(Index, EqualsBruteForceForEveryMetricDistributionAndLength) {
  for (const Metric metric : kMetrics) {
    for (const Distribution distribution : kDistributions) {
      for (const auto& [size, rows] : {std::pair(1, 500), {7, 1500}, {100, 2500}, {1000, 200}}) {
        SCOPED_TRACE(testing::Message()
                     << "metric " << static_cast<int>(metric) << ", distribution "
                     << static_cast<int>(distribution) << ", size " << size);
        IndexFixture fixture(metric, distribution, size);
        fixture.Add(rows, rows / 3);
        fixture.Remove(10);
        const Index index = fixture.writer.Publish();
        fixture.ExpectExact(index, 5, {.top_k = 10});
        fixture.ExpectExact(index, 2, {.top_k = 1});
      }
    }
  }
}

TEST(Index, EqualsBruteForceForVeryLongRows) {
  for (const Metric metric : kMetrics) {
    IndexFixture fixture(metric, Distribution::kDecaying, 32257);
    fixture.Add(140, 50);
    fixture.ExpectExact(fixture.writer.Publish(), 5, {.top_k = 3});
  }
}

TEST(Index, EqualsBruteForceOnEachTarget) {
  ForEachTarget([] {
    for (const Metric metric : kMetrics) {
      IndexFixture fixture(metric, Distribution::kDecaying, 70);
      fixture.Add(3000, 1000);
      fixture.ExpectExact(fixture.writer.Publish(), 5, {.top_k = 5});
    }
  });
}

TEST(Index, EqualsBruteForceAcrossSegmentsWithEveryOption) {
  for (const Distribution distribution : {Distribution::kDecaying, Distribution::kLattice}) {
    IndexFixture fixture(Metric::kL2, distribution,
                         distribution == Distribution::kLattice ? 2 : 66);
    fixture.Add(40'000, 15'000);
    const Index index = fixture.writer.Publish();
    fixture.ExpectExact(index, 5, {.top_k = 10}, 3);
    fixture.ExpectExact(index, 1, {.top_k = 20'000});
    fixture.ExpectExact(index, 2, {.top_k = 50, .max_distance = 0.5});
    fixture.ExpectExact(index, 2,
                        {.top_k = 4, .filter = [](SubjectId id) { return id % 97 == 0; }});
  }
}

TEST(Index, SplitsALargeBatchOverPassesAndThreads) {
  IndexFixture fixture(Metric::kCosine, Distribution::kIsotropic, 24);
  fixture.Add(300, 100);
  fixture.ExpectExact(fixture.writer.Publish(), 150, {.top_k = 3}, 2);
}

TEST(Index, ReturnsNoHitsForEmptyIndexOrZeroTopK) {
  IndexFixture fixture(Metric::kL2, Distribution::kIsotropic, 4);
  const std::vector<float> query(4);
  EXPECT_THAT(fixture.writer.Publish().Search(query, {}), testing::IsEmpty());
  fixture.Add(5, 5);
  EXPECT_THAT(fixture.writer.Publish().Search(query, {.top_k = 0}), testing::IsEmpty());
  EXPECT_EQ(fixture.writer.Publish().Measure(99, query), std::nullopt);
}

TEST(Index, SnapshotsKeepTheirFacesThroughChurn) {
  IndexFixture fixture(Metric::kL2, Distribution::kIsotropic, 6);
  std::vector<std::pair<Index, Faces>> history;
  for (const auto& [added, percent] : {std::pair(3, 50),
                                       {200, 10},
                                       {0, 100},
                                       {36'000, 5},
                                       {0, 30},
                                       {100, 60},
                                       {17'000, 0},
                                       {0, 99},
                                       {40, 20}}) {
    fixture.Add(added, 700);
    fixture.Remove(percent);
    history.emplace_back(fixture.writer.Publish(), fixture.faces);
  }
  for (const auto& [index, faces] : history) {
    fixture.faces = faces;
    EXPECT_EQ(index.face_count(), faces.size());
    fixture.ExpectExact(index, 3, {.top_k = 8});
  }
}

TEST(Index, AllowsReaddingFaceUnderAnotherSubject) {
  IndexWriter writer({1});
  const float weight = 1, other = 5;
  writer.Add(1, 7, {&weight, 1});
  writer.Remove(1, 7);
  writer.Remove(1, 7);
  writer.Add(2, 7, {&weight, 1});
  writer.Add(2, 7, {&other, 1});
  const Index index = writer.Publish();
  EXPECT_THAT(index.Search({&weight, 1}, {.top_k = 5}), testing::ElementsAre(Hit{2, 7, 4}));
  EXPECT_EQ(index.subject_count(), 1);
}

TEST(Index, SnapshotIsIsolatedFromConcurrentWrites) {
  IndexFixture fixture(Metric::kCosine, Distribution::kIsotropic, 40);
  fixture.Add(150, 20);
  const Index index = fixture.writer.Publish();
  const std::vector<float> query = fixture.source.Next();
  const std::vector<Hit> expected =
      SearchBruteForce(Metric::kCosine, fixture.faces, query, {.top_k = 5});
  const std::jthread reader([&](const std::stop_token& stop) {
    do {
      ASSERT_EQ(index.Search(query, {.top_k = 5}), expected);
      ASSERT_EQ(index.Measure(expected[0].subject, query), expected[0]);
    } while (!stop.stop_requested());
  });
  for (int round = 0; round < 300; ++round) {
    fixture.Add(5, 20);
    fixture.Remove(2);
    fixture.writer.Publish();
  }
}

TEST(RowStore, StaysTheSameSizeUnderChurn) {
  RowStore store({2});
  std::mt19937 rng(1);
  std::vector<RowId> rows(50'000);
  const std::vector<float> weights = {1, 2};
  for (RowId& row : rows) row = store.Add(1, 1, weights);
  for (int step = 0; step < 300'000; ++step) {
    RowId& row = rows[rng() % rows.size()];
    store.Remove(row);
    row = store.Add(1, 1, weights);
    if (step % 100 != 0) continue;
    store.Compact();
    store.NextVersion();
    size_t capacity = 0;
    for (const RowStore::Part& part : store.parts()) capacity += part.segment->capacity();
    ASSERT_LT(capacity, rows.size() * 4 / 3 + 16'384);
    ASSERT_LE(store.parts().size(), 9);
  }
}

}  // namespace

}  // namespace facespace
