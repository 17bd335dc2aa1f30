#include "core/base/id_map.h"

#include <map>
#include <random>
#include <vector>

#include "gtest/gtest.h"

namespace facespace {
namespace {

using ReferenceMap = std::map<int64_t, int>;

ReferenceMap GetContents(const IdMap<int>& map, int64_t first) {
  ReferenceMap contents;
  map.ForEach(first, [&](int64_t id, int value) {
    EXPECT_TRUE(contents.empty() || contents.rbegin()->first < id);
    return contents.emplace(id, value).second;
  });
  return contents;
}

TEST(IdMap, EverySnapshotMatchesStdMap) {
  std::mt19937_64 random(1);
  const auto next_id = [&] { return static_cast<int64_t>(random() >> (random() % 4 ? 56 : 1)); };
  IdMap<int> map;
  ReferenceMap reference;
  std::vector<std::pair<IdMap<int>, ReferenceMap>> snapshots;
  for (int step = 0; step < 5000; ++step) {
    const int64_t id = next_id();
    if (random() % 2 == 0) {
      map[id] = reference[id] = step;
    } else {
      map.Erase(id);
      reference.erase(id);
    }
    ASSERT_EQ(map.Find(id) != nullptr, reference.contains(id));
    if (step % 100 == 0) snapshots.emplace_back(map, reference);
  }
  for (const auto& [snapshot, expected] : snapshots) {
    const int64_t first = next_id();
    EXPECT_EQ(snapshot.size(), expected.size());
    EXPECT_EQ(GetContents(snapshot, 0), expected);
    EXPECT_EQ(GetContents(snapshot, first),
              ReferenceMap(expected.lower_bound(first), expected.end()));
  }
}

}  // namespace
}  // namespace facespace
