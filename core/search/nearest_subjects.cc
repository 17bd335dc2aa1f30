#include "core/search/nearest_subjects.h"

#include <algorithm>
#include <utility>

namespace facespace {
namespace {

constexpr size_t kMaxInsertionSortSize = 64;

}  // namespace

float NearestSubjects::GetSubjectLimit(SubjectId subject) const {
  if (top_k_ > kMaxInsertionSortSize) return limit_;
  const auto hit = std::ranges::find(hits_, subject, &Hit::subject);
  return hit != hits_.end() ? hit->distance : limit_;
}

void NearestSubjects::Offer(const Hit& hit) {
  if (!(hit.distance <= limit_)) return;
  if (top_k_ <= kMaxInsertionSortSize) {
    Insert(hit);
    return;
  }
  hits_.push_back(hit);
  if (hits_.size() >= 2 * top_k_) Sort();
}

std::vector<Hit> NearestSubjects::TakeSorted() {
  if (top_k_ > kMaxInsertionSortSize) Sort();
  return std::move(hits_);
}

void NearestSubjects::Insert(const Hit& hit) {
  size_t index = std::ranges::find(hits_, hit.subject, &Hit::subject) - hits_.begin();
  if (index == hits_.size()) {
    hits_.reserve(top_k_ + 1);
    hits_.push_back(hit);
  } else if (hits_[index] < hit) {
    return;
  }
  for (; index > 0 && hit < hits_[index - 1]; --index) hits_[index] = hits_[index - 1];
  hits_[index] = hit;
  if (hits_.size() > top_k_) hits_.pop_back();
  if (hits_.size() == top_k_) limit_ = hits_.back().distance;
}

void NearestSubjects::Sort() {
  std::ranges::sort(hits_, [](const Hit& a, const Hit& b) {
    return a.subject != b.subject ? a.subject < b.subject : a < b;
  });
  hits_.erase(std::ranges::unique(hits_, {}, &Hit::subject).begin(), hits_.end());
  std::sort(hits_.begin(), hits_.end());
  if (hits_.size() > top_k_) hits_.resize(top_k_);
  if (!hits_.empty() && hits_.size() == top_k_) limit_ = hits_.back().distance;
}

}  // namespace facespace
