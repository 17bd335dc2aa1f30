#include "server/app/context.h"

#include <algorithm>

namespace facespace {

bool ActivationSlot::Claim(const std::string& model_id, size_t face_count) {
  const std::lock_guard lock(mutex_);
  if (progress_) return false;
  progress_.emplace().set_model_id(model_id);
  progress_->set_face_count(static_cast<int32_t>(face_count));
  return true;
}

void ActivationSlot::ReportProgress(size_t faces_done) {
  const std::lock_guard lock(mutex_);
  progress_->set_faces_done(static_cast<int32_t>(faces_done));
  progress_->set_face_count(std::max(progress_->face_count(), progress_->faces_done()));
}

void ActivationSlot::Release() {
  const std::lock_guard lock(mutex_);
  progress_.reset();
}

std::optional<v1::GetStatusResponse::Activation> ActivationSlot::progress() const {
  const std::lock_guard lock(mutex_);
  return progress_;
}

}  // namespace facespace
