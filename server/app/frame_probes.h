// From the frames of one Track stream to faces with weights.

#ifndef FACESPACE_SERVER_APP_FRAME_PROBES_H_
#define FACESPACE_SERVER_APP_FRAME_PROBES_H_

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "core/gallery/projection_cache.h"
#include "facespace/v1/recognition.pb.h"
#include "server/app/context.h"
#include "server/app/probe.h"

namespace facespace {

// As ReadProbes, but it projects only the faces that ProjectionCache cannot answer for, and repeats
// the last frame for a request with `unchanged`. Not thread-safe.
class FrameProbeReader {
 public:
  // A frame with more faces is not kept for `unchanged`, which bounds a stream's memory.
  static constexpr size_t kMaxRepeatedFaces = 64;

  absl::StatusOr<std::vector<ProbeFace>> ReadFrame(const Context& context,
                                                   const v1::TrackRequest& request,
                                                   double time_seconds);

  // Records that the last frame's face at `index` has a name.
  void MarkNamed(size_t index) { cache_.MarkNamed(index); }

 private:
  void ProjectFrame(const Context& context, std::vector<ProbeFace>& probes, double time_seconds);

  ProjectionCache cache_;
  std::string model_id_;  // Of the projections in `cache_` and `last_probes_`.
  std::optional<std::vector<ProbeFace>> last_probes_;
};

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_FRAME_PROBES_H_
