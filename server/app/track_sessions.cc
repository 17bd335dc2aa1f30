// TrackFrame.

#include "server/app/track_sessions.h"

#include <atomic>

#include "absl/cleanup/cleanup.h"
#include "proto/errors.h"
#include "server/app/handlers.h"
#include "server/app/limits.h"
#include "server/app/names.h"

namespace facespace {

// Stands in for one Track stream.
struct TrackSession {
  std::atomic<bool> is_busy = false;
  decltype(app::MakeTrackHandler()) handler = app::MakeTrackHandler();
};

absl::StatusOr<std::shared_ptr<TrackSession>> TrackSessions::FindOrCreate(int64_t key_id,
                                                                          const std::string& name,
                                                                          Clock::time_point now) {
  const std::lock_guard lock(mutex_);
  const auto is_idle = [&](const auto& named) {
    return now - named.second.last_use_time >= kIdleTimeout;
  };
  for (auto& [id, sessions] : sessions_by_key_) std::erase_if(sessions, is_idle);
  std::erase_if(sessions_by_key_, [](const auto& keyed) { return keyed.second.empty(); });

  std::map<std::string, Entry>& sessions = sessions_by_key_[key_id];
  if (sessions.size() >= kMaxSessionsPerKey && !sessions.contains(name)) {
    return Error(v1::OVERLOADED, "this key has ", sessions.size(),
                 " tracking sessions, which is the limit; try again later");
  }
  Entry& entry = sessions[name];
  if (!entry.session) entry.session = std::make_shared<TrackSession>();
  entry.last_use_time = now;
  return entry.session;
}

absl::StatusOr<v1::TrackResponse> app::TrackFrame(const Context& context,
                                                  const v1::TrackFrameRequest& request) {
  FS_RETURN_IF_ERROR(FindGallery(*context.snapshot, context.principal, request.gallery()).status());
  if (request.session().empty()) return Error(v1::INVALID_REQUEST, "session must not be empty");
  FS_RETURN_IF_ERROR(CheckLimit(request.session().size(), kMaxRequestIdBytes, "bytes of session"));
  FS_ASSIGN_OR_RETURN(
      const std::shared_ptr<TrackSession> session,
      context.services.track_sessions.FindOrCreate(context.principal.key().id(), request.session(),
                                                   TrackSessions::Clock::now()));
  if (session->is_busy.exchange(true)) {
    return Error(v1::IN_USE, "the session has another frame in progress");
  }
  const absl::Cleanup release = [&] { session->is_busy = false; };
  v1::TrackRequest frame;
  frame.set_gallery(request.gallery());
  *frame.mutable_input() = request.input();
  *frame.mutable_thresholds() = request.thresholds();
  return session->handler(context, frame);
}

}  // namespace facespace
