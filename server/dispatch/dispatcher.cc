#include "server/dispatch/dispatcher.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>

#include "server/dispatch/call.h"
#include "server/dispatch/exception_boundary.h"

namespace facespace {
namespace {

constexpr std::chrono::milliseconds kSupervisionPeriod(200);

// Galleries that outgrow the memory limit still leave the budgets this much.
constexpr size_t kMinAvailableBytes = size_t{128} << 20;

// A face takes a float and a quantised byte for each weight, plus its entries in the maps.
size_t EstimateGalleryBytes(const Snapshot& snapshot) {
  constexpr size_t kBytesPerWeight = sizeof(float) + 1;
  constexpr size_t kOverheadBytesPerFace = 190;
  return snapshot.FaceCount() *
         (snapshot.model->matching().dimensions * kBytesPerWeight + kOverheadBytesPerFace);
}

}  // namespace

Dispatcher::Dispatcher(State& state, const DispatcherOptions& options)
    : idle_timeout_(options.idle_timeout),
      initial_available_bytes_(std::max(options.available_memory_bytes, kMinAvailableBytes)),
      initial_gallery_bytes_(EstimateGalleryBytes(*state.snapshot())),
      event_log_(state, metrics_),
      admission_(options.admin_key),
      scheduler_({.thread_count = options.thread_count,
                  .available_memory_bytes = initial_available_bytes_,
                  .is_replica = state.tailer() != nullptr},
                 metrics_),
      services_{.state = state,
                .metrics = metrics_,
                .events = event_log_,
                .working_memory = scheduler_.working_memory(),
                .thread_count = options.thread_count,
                .min_face_px = options.min_face_px,
                .read_queue_gauges = [this] { return ReadQueueGauges(); }},
      supervisor_([this](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any timer;
        while (!timer.wait_for(lock, stop, kSupervisionPeriod,
                               [&] { return stop.stop_requested(); })) {
          ResizeMemoryBudgets();
          SuperviseCalls();
        }
      }) {}

void Dispatcher::Stop() {
  stop_time_ = Clock::now();
  services_.is_stopping = true;
  SuperviseCalls();
}

bool Dispatcher::IsReady() const {
  const ChangeLogTailer* const tailer = services_.state.tailer();
  return !services_.is_stopping && !is_draining_ && (tailer == nullptr || tailer->is_connected());
}

void Dispatcher::WaitForOpenCalls() const {
  while (admission_.GetOpenCounts().calls > 0 &&
         Clock::now() - stop_time_.load() < kShutdownCloseDelay) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

std::vector<GaugeReading> Dispatcher::ReadQueueGauges() const {
  const AdmissionController::Counts counts = admission_.GetOpenCounts();
  std::vector<GaugeReading> gauges = {
      {"facespace_open_calls", "Calls that have been admitted and have not ended.",
       static_cast<double>(counts.calls)},
      {"facespace_open_streams", "Open calls that are streams.",
       static_cast<double>(counts.streams)}};
  scheduler_.AppendGauges(gauges);
  return gauges;
}

void Dispatcher::SuperviseCalls() {
  std::shared_ptr<const Snapshot> snapshot;
  const Clock::time_point now = Clock::now();
  admission_.ForEachOpenCall([&](Call& call) {
    // Taken under the lock, so that it is no older than the key of any open call.
    if (!snapshot) snapshot = services_.state.snapshot();
    // The next round repeats what an exception interrupted.
    CatchExceptions([&] {
      call.Supervise(now, *snapshot);
      return absl::OkStatus();
    }).IgnoreError();
  });
}

// Takes the galleries' growth out of the budgets. The allocator keeps what they free.
void Dispatcher::ResizeMemoryBudgets() {
  const size_t gallery_bytes = EstimateGalleryBytes(*services_.state.snapshot());
  const size_t growth_bytes =
      std::max(gallery_bytes, initial_gallery_bytes_) - initial_gallery_bytes_;
  scheduler_.SetAvailableMemory(
      initial_available_bytes_ -
      std::min(growth_bytes, initial_available_bytes_ - kMinAvailableBytes));
}

}  // namespace facespace
