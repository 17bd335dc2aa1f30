#include "server/state/expiry_sweeper.h"

#include <chrono>
#include <condition_variable>
#include <ctime>
#include <mutex>
#include <utility>
#include <vector>

#include "proto/errors.h"
#include "server/telemetry/log.h"

namespace facespace {
namespace {

constexpr std::chrono::seconds kSweepInterval(1);

// Bounds how long one transaction delays other writes.
constexpr size_t kMaxExpiredPerTransaction = 256;

std::vector<std::pair<GalleryId, SubjectId>> ListExpired(const Snapshot& snapshot, int64_t now) {
  std::vector<std::pair<GalleryId, SubjectId>> expired;
  snapshot.galleries.ForEach(0, [&](GalleryId id, const GalleryEntry& gallery) {
    for (const SubjectId subject :
         gallery.ListExpiredSubjects(now, kMaxExpiredPerTransaction - expired.size())) {
      expired.emplace_back(id, subject);
    }
    return expired.size() < kMaxExpiredPerTransaction;
  });
  return expired;
}

}  // namespace

absl::Status EraseExpiredSubjects(State& state, int64_t now, const std::stop_token& stop) {
  while (!stop.stop_requested() && !ListExpired(*state.snapshot(), now).empty()) {
    // The transaction lists them again, since another write may have renewed or erased them.
    FS_RETURN_IF_ERROR(state.Run([now](Transaction& transaction) {
      transaction.SetActor(0, "ExpireSubject");
      for (const auto& [gallery, subject] : ListExpired(transaction.snapshot(), now)) {
        transaction.DeleteSubject(gallery, subject);
        transaction.Audit(gallery, subject, 0);
      }
      return absl::OkStatus();
    }));
  }
  return absl::OkStatus();
}

ExpirySweeper::ExpirySweeper(State& state) : state_(state) {
  Sweep({});
  thread_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::condition_variable_any timer;
    std::unique_lock lock(mutex);
    while (!timer.wait_for(lock, stop, kSweepInterval, [&] { return stop.stop_requested(); })) {
      Sweep(stop);
    }
  });
}

void ExpirySweeper::Sweep(const std::stop_token& stop) {
  const absl::Status status = EraseExpiredSubjects(state_, std::time(nullptr), stop);
  if (!std::exchange(is_failing_, !status.ok()) && is_failing_)
    Log(LogLevel::kError, Cat("cannot erase expired subjects, and will retry: ", status.message()));
}

}  // namespace facespace
