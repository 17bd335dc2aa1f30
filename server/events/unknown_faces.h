// The faces of unknown events, for clustering.

#ifndef FACESPACE_SERVER_EVENTS_UNKNOWN_FACES_H_
#define FACESPACE_SERVER_EVENTS_UNKNOWN_FACES_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "core/base/cancellation.h"
#include "facespace/v1/recognition.pb.h"
#include "server/events/event_log.h"

namespace facespace::events {

struct UnknownEventFace {
  int64_t event_id = 0;
  v1::Box box;
  std::vector<float> weights;
};

// Returns the newest `max_count` unknown events of `gallery` that have a crop, with weights under
// the model of `snapshot`. After a change of model, it projects the crops again and stores the
// results. Crops that the model cannot take are left out.
absl::StatusOr<std::vector<UnknownEventFace>> ReadUnknownFaces(
    EventLog& log, const Snapshot& snapshot, GalleryId gallery, int64_t max_count,
    const CancellationToken& cancellation);

}  // namespace facespace::events

#endif  // FACESPACE_SERVER_EVENTS_UNKNOWN_FACES_H_
