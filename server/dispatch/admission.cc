#include "server/dispatch/admission.h"

#include "proto/errors.h"

namespace facespace {

absl::Status CheckAccess(const Principal& principal, const MethodSpec& method) {
  FS_RETURN_IF_ERROR(principal.Require(method.access.role, method.name()));
  if (!method.access.needs_all_galleries || principal.all_galleries()) return absl::OkStatus();
  return Error(v1::GALLERY_FORBIDDEN, method.name(),
               " needs a key that is not limited to galleries");
}

absl::StatusOr<AdmissionController::Registration> AdmissionController::Register(
    const OpenCall& call) {
  const std::lock_guard lock(mutex_);
  const Counts own = counts_by_key_[call.key_id];
  const auto is_full = [&](int Counts::* count, int max_per_key, int shared_capacity) {
    return own.*count >= max_per_key ||
           (call.uses_shared_capacity && own.*count >= shared_capacity - shared_counts_.*count);
  };
  if (is_full(&Counts::calls, kMaxCallsPerKey, kSharedCallCapacity)) {
    return Error(v1::OVERLOADED, "this key has ", own.calls,
                 " calls open, which is its share; try again later");
  }
  if (call.is_stream && is_full(&Counts::streams, kMaxStreamsPerKey, kSharedStreamCapacity)) {
    return Error(v1::OVERLOADED, "this key has ", own.streams,
                 " streams open, which is its share; try again later");
  }
  const auto registration = open_calls_.insert(open_calls_.end(), call);
  UpdateCounts(call, 1);
  return registration;
}

void AdmissionController::Unregister(Registration registration) {
  const std::lock_guard lock(mutex_);
  UpdateCounts(*registration, -1);
  open_calls_.erase(registration);
}

void AdmissionController::ForEachOpenCall(const std::function<void(Call&)>& visit) {
  const std::lock_guard lock(mutex_);
  for (const OpenCall& open_call : open_calls_) visit(*open_call.call);
}

AdmissionController::Counts AdmissionController::GetOpenCounts() const {
  const std::lock_guard lock(mutex_);
  return total_counts_;
}

void AdmissionController::UpdateCounts(const OpenCall& call, int delta) {
  const auto update = [&](Counts& counts) {
    counts.calls += delta;
    if (call.is_stream) counts.streams += delta;
  };
  update(total_counts_);
  update(counts_by_key_[call.key_id]);
  if (call.uses_shared_capacity) update(shared_counts_);
}

}  // namespace facespace
