#include "server/events/unknown_faces.h"

#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "core/locate/crop.h"
#include "proto/errors.h"
#include "server/events/event_reader.h"

namespace facespace::events {
namespace {

using WeightsByEvent = std::vector<std::pair<int64_t, EventWeights>>;

// Returns false if the event has lost its crop, or `model` takes another kind of input.
absl::StatusOr<bool> ProjectAgain(EventLog& log, const Model& model, int64_t event,
                                  EventWeights& weights) {
  std::string png;
  FS_RETURN_IF_ERROR(log.Read([&](EventTables& tables) { png = tables.ReadCrop(event); }));
  if (png.empty()) return false;
  FS_ASSIGN_OR_RETURN(const Crop crop, ParseCrop(png));
  if (crop.landmarks.has_value() != (model.input_kind() == InputKind::kPhoto)) return false;
  const std::vector<float> values = model.Project(crop).weights;
  weights.set_model_id(model.id());
  weights.mutable_values()->Assign(values.begin(), values.end());
  return true;
}

void SubmitWeights(EventLog& log, WeightsByEvent rows) {
  if (rows.empty()) return;
  const auto write = [rows = std::move(rows)](EventTransaction& transaction) {
    for (const auto& [id, weights] : rows) {
      const std::optional<EventRow> event = transaction.tables.ReadEvent(id);
      if (event && event->subject == 0 && event->details.has_crop()) {
        transaction.tables.PutWeights(id, event->gallery, weights);
      }
    }
    return absl::OkStatus();
  };
  log.Submit(write, Durability::kBestEffort);
}

}  // namespace

absl::StatusOr<std::vector<UnknownEventFace>> ReadUnknownFaces(
    EventLog& log, const Snapshot& snapshot, GalleryId gallery, int64_t max_count,
    const CancellationToken& cancellation) {
  WeightsByEvent rows;
  FS_RETURN_IF_ERROR(
      log.Read([&](EventTables& tables) { rows = tables.ReadWeights(gallery, max_count); }));
  WeightsByEvent projected_rows;
  // A call that runs out of time still leaves less for the next one.
  const absl::Cleanup store_projected = [&] { SubmitWeights(log, std::move(projected_rows)); };
  std::vector<UnknownEventFace> faces;
  for (auto& [id, weights] : rows) {
    if (weights.model_id() != snapshot.model->id()) {
      FS_RETURN_IF_ERROR(cancellation.Check());
      FS_ASSIGN_OR_RETURN(const bool is_projected, ProjectAgain(log, *snapshot.model, id, weights));
      if (!is_projected) continue;
      projected_rows.emplace_back(id, weights);
    }
    faces.push_back(
        {id, ToApiBox(weights.box()), {weights.values().begin(), weights.values().end()}});
  }
  return faces;
}

}  // namespace facespace::events
