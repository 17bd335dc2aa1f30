#include <algorithm>
#include <cfloat>
#include <cmath>

#include "core/search/code_scan.h"
#include "core/search/distance.h"
#include "core/search/lower_bound_query.h"
#include "core/search/segment.h"
#include "gtest/gtest.h"
#include "tests/core/search/each_target.h"
#include "tests/core/search/vectors.h"

namespace facespace {
namespace {

double ScalarDistance(Metric metric, const std::vector<float>& a, const std::vector<float>& b) {
  long double l1 = 0, l2 = 0, ab = 0, aa = 0, bb = 0;
  for (size_t i = 0; i < a.size(); ++i) {
    const long double x = a[i], y = b[i];
    l1 += std::abs(x - y);
    l2 += (x - y) * (x - y);
    ab += x * y;
    aa += x * x;
    bb += y * y;
  }
  if (metric == Metric::kCosine) return aa * bb > 0 ? 1 - ab / std::sqrt(aa * bb) : 1;
  return std::min<long double>(metric == Metric::kL1 ? l1 : std::sqrt(l2), FLT_MAX);
}

TEST(Distance, AgreesWithAScalarLoopOnEachTarget) {
  ForEachTarget([] {
    for (const Distribution distribution : kDistributions) {
      for (const int size : {1, 3, 16, 37, 128, 10304}) {
        VectorSource source(distribution, size, size);
        for (int round = 0; round < (size < 1000 ? 20 : 1); ++round) {
          const std::vector<float> a = source.Next(), b = source.Next();
          for (const Metric metric : kMetrics) {
            const double exact = ScalarDistance(metric, a, b);
            const double absolute_tolerance = metric == Metric::kCosine ? 1e-13 : FLT_TRUE_MIN;
            ASSERT_NEAR(Distance(metric, a, b), exact, exact * FLT_EPSILON + absolute_tolerance);
          }
        }
      }
    }
  });
}

TEST(Distance, IsZeroForACopy) {
  const std::vector<float> a = VectorSource(Distribution::kIsotropic, 131, 1).Next();
  for (const Metric metric : kMetrics) EXPECT_EQ(Distance(metric, a, a), 0);
}

TEST(LowerBoundQuery, IsTightAndValidOnEachTarget) {
  ForEachTarget([] {
    for (const Metric metric : kMetrics) {
      for (const Distribution distribution : kDistributions) {
        for (const int size : {1, 2, 37, 128, 2000}) {
          SCOPED_TRACE(testing::Message()
                       << "metric " << static_cast<int>(metric) << ", distribution "
                       << static_cast<int>(distribution) << ", size " << size);
          VectorSource source(distribution, size, size);
          for (int round = 0; round < 40; ++round) {
            const std::vector<float> row = source.Next(), query = round > 3 ? source.Next() : row;
            const float distance = Distance(metric, query, row);
            const float lower_bound = LowerBoundQuery(metric, query).ComputeLowerBound(row);
            ASSERT_LE(lower_bound, distance);
            if (distribution == Distribution::kIsotropic && size == 128 && round > 3) {
              ASSERT_GT(lower_bound, 0.999F * distance);
            }
          }
        }
      }
    }
  });
}

// A chunk of rows with their codes, and a tile of queries.
struct CodedChunk {
  static constexpr size_t kBlocks = 3;

  CodedChunk(Metric metric, Distribution distribution, int size) : metric(metric) {
    VectorSource source(distribution, size, size + 1);
    std::vector<const float*> sample;
    for (size_t row = 0; row < kBlocks * kBlockRows; ++row) rows.push_back(source.Next());
    sample.reserve(2 * kBlockRows);
    for (size_t row = 0; row < 2 * kBlockRows; ++row) sample.push_back(rows[row].data());
    segment.emplace(size, rows.size(), Codebook(metric, size, sample));
    for (size_t row = 0; row < rows.size(); ++row) segment->Append(row, {}, rows[row]);
    queries = {source.Next(), source.Next(), rows[5],
               VectorSource(Distribution::kMixed, size, 3).Next()};
    for (size_t q = 0; q < kTileQueries; ++q)
      segment->codebook()->EncodeQuery(queries[q], coded[q]);
  }

  void Bound(size_t depth, size_t count, float limit) {
    std::vector<ChunkQuery> tile(count);
    for (size_t q = 0; q < count; ++q) tile[q] = {&coded[q], limit, &bounds[q]};
    UnpackedCodes unpacked(depth, kBlocks);
    BoundChunk(metric, {segment->table(), 0, kBlocks, depth, &unpacked}, tile);
  }

  float Limit(size_t q, size_t row) const {
    return segment->codebook()->GetBoundLimit(Distance(metric, queries[q], rows[row]));
  }

  ChunkBounds bounds[kTileQueries];
  Metric metric;
  std::vector<std::vector<float>> rows, queries;
  std::optional<Segment> segment;
  CodedQuery coded[kTileQueries];
};

void ExpectSafeBounds(CodedChunk& chunk, size_t depth, size_t count, float limit) {
  chunk.Bound(depth, count, limit);
  for (size_t q = 0; q < count; ++q) {
    const ChunkBounds& bounds = chunk.bounds[q];
    for (size_t row = 0; row < chunk.rows.size(); ++row) {
      const bool listed = std::binary_search(bounds.within, bounds.within + bounds.count, row);
      ASSERT_EQ(listed, bounds.totals[row] <= bounds.terms.limit);
      if (chunk.Limit(q, row) > limit) continue;
      ASSERT_TRUE(listed) << "depth " << depth << ", row " << row;
      ASSERT_LE(bounds.Lower(row), chunk.Limit(q, row)) << "depth " << depth << ", row " << row;
    }
  }
}

TEST(Codes, BoundsNeverExceedDistanceOnEachTarget) {
  ForEachTarget([] {
    for (const Metric metric : kMetrics) {
      for (const Distribution distribution : kDistributions) {
        for (const int size : {1, 2, 32, 45, 128}) {
          SCOPED_TRACE(testing::Message()
                       << "metric " << static_cast<int>(metric) << ", distribution "
                       << static_cast<int>(distribution) << ", size " << size);
          CodedChunk chunk(metric, distribution, size);
          for (size_t depth = 1; depth <= chunk.segment->codebook()->planes(); ++depth) {
            ExpectSafeBounds(chunk, depth, 1, INFINITY);
            ExpectSafeBounds(chunk, depth, kTileQueries, INFINITY);
            for (size_t row = 0; row < 8; ++row) {
              ExpectSafeBounds(chunk, depth, kTileQueries, chunk.Limit(row % 3, row));
            }
          }
        }
      }
    }
  });
}

TEST(Codes, TileTotalsEqualSingleQueryTotalsOnEachTarget) {
  ForEachTarget([] {
    CodedChunk chunk(Metric::kL2, Distribution::kIsotropic, 100);
    const auto totals = [&](size_t count) {
      chunk.Bound(4, count, INFINITY);
      return std::vector(chunk.bounds[2].totals, chunk.bounds[2].totals + chunk.rows.size());
    };
    EXPECT_EQ(totals(kTileQueries), totals(kTileQueries - 1));
  });
}

// A bound of -infinity is valid too, but would make every search brute force.
TEST(Codes, BoundsAreTightForTypicalRowsOnEachSimdTarget) {
  ForEachTarget([] {
    if ((hwy::SupportedTargets() & (HWY_SCALAR | HWY_EMU128)) != 0) return;  // Both are scalar.
    for (const Metric metric : kMetrics) {
      CodedChunk chunk(metric, Distribution::kIsotropic, 128);
      chunk.Bound(4, kTileQueries, INFINITY);
      for (size_t row = 0; row < chunk.rows.size(); ++row) {
        EXPECT_GT(chunk.bounds[1].Lower(row), 0.7 * chunk.Limit(1, row));
      }
    }
  });
}

}  // namespace

}  // namespace facespace
