#include "core/train/methods/samples.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <mutex>
#include <unordered_map>

#include "core/base/parallel.h"
#include "core/features/descriptor.h"

namespace facespace {

absl::Status ForEachCrop(const TrainingSet& set, size_t first, size_t step, size_t count,
                         const std::function<void(size_t, const Crop&)>& visit) {
  std::atomic<bool> failed = false;
  absl::Status status;
  ParallelFor(count, [&](size_t i) {
    if (failed) return;
    const absl::StatusOr<Crop> crop = set.Read(first + i * step);
    if (crop.ok()) {
      visit(i, *crop);
    } else if (!failed.exchange(true)) {
      status = crop.status();
    }
  });
  return status;
}

Samples DescribeSet(const TrainingSet& set, const Description& description,
                    const Progress& progress) {
  const std::shared_ptr descriptor = MakeDescriptor(description);
  return {static_cast<Eigen::Index>(set.size()), descriptor->feature_count(),
          [&set, descriptor, progress](Eigen::Index first, Eigen::Index step, Matrix& out) {
            std::atomic<size_t> done_count = 0;
            return ForEachCrop(set, first, step, out.rows(), [&](size_t i, const Crop& crop) {
              CopyFeatures(descriptor->Describe(std::array{&crop}).front(),
                           {out.row(i).data(), static_cast<size_t>(out.cols())});
              if (progress) progress("Learning", first + ++done_count * step, set.size());
            });
          }};
}

Groups GroupBy(const TrainingSet& set, std::string Example::* field) {
  Groups groups;
  std::unordered_map<std::string_view, int> group_indices;
  for (size_t i = 0; i < set.size(); ++i) {
    const auto [entry, is_new] = group_indices.emplace(set.example(i).*field, groups.count());
    if (is_new) groups.members.emplace_back();
    groups.of.push_back(entry->second);
    groups.members[entry->second].push_back(i);
  }
  return groups;
}

TrainingSet SampleImages(const TrainingSet& set, size_t count) {
  std::vector<size_t> indices(std::min(count, set.size()));
  for (size_t i = 0; i < indices.size(); ++i) indices[i] = i * set.size() / indices.size();
  return set.Subset(indices);
}

TrainingSet SamplePeople(const TrainingSet& set, size_t count, size_t images_each) {
  if (set.size() <= count) return set;
  const Groups people = GroupBy(set);
  images_each = std::max(images_each, count / people.count());
  size_t total = 0;
  for (const auto& images : people.members) total += std::min(images.size(), images_each);
  const size_t person_count = std::clamp<size_t>(people.count() * count / total, 1, people.count());
  std::vector<size_t> indices;
  for (size_t person = 0; person < person_count; ++person) {
    const std::vector<size_t>& images = people.members[person * people.count() / person_count];
    const size_t image_count = std::min(images.size(), images_each);
    for (size_t i = 0; i < image_count; ++i)
      indices.push_back(images[i * images.size() / image_count]);
  }
  return set.Subset(indices);
}

}  // namespace facespace
