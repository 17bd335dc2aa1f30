// The operations on events, cameras and webhooks. The writes use only cameras of their own, in the
// gallery for writes.

#include <string>
#include <utility>

#include "client/load/operations.h"

namespace facespace {
namespace {

template <typename Request>
Request MakeGalleryRequest(const std::string& gallery) {
  Request request;
  request.set_gallery(gallery);
  return request;
}

template <typename Request>
auto MakeEventReadOperation(const char* method) {
  return [method](Scenario& scenario) {
    Step step = MakeStep(method, MakeGalleryRequest<Request>(scenario.options().gallery));
    step.is_endless = step.streams;
    return MakeRoundRobinWorkload({step});
  };
}

absl::StatusOr<Workload> ListLastSeen(Scenario& scenario) {
  const std::string& gallery = scenario.options().gallery;
  FS_ASSIGN_OR_RETURN(
      const v1::ListSubjectsResponse page,
      scenario.client().ListSubjects(MakeGalleryRequest<v1::ListSubjectsRequest>(gallery)));
  auto request = MakeGalleryRequest<v1::ListLastSeenRequest>(gallery);
  for (const v1::Subject& subject : page.subjects()) request.add_subjects(subject.subject());
  return MakeRoundRobinWorkload({MakeStep("ListLastSeen", request)});
}

// Builds the call for an event of a new camera.
using EventStepFactory = Step (*)(const v1::Event& event);

// Each operation records one event with a new camera, calls `make_step` for it, and deletes the
// camera.
auto MakeRecordingOperation(EventStepFactory make_step) {
  return [make_step](Scenario& scenario) -> absl::StatusOr<Workload> {
    FS_ASSIGN_OR_RETURN(const std::string gallery, scenario.GetOrCreateWriteGallery());
    return MakeGeneratedWorkload([&scenario, gallery, make_step] {
      auto frame = MakeGalleryRequest<v1::TrackRequest>(gallery);
      frame.set_camera(scenario.GenerateName());
      *frame.mutable_input() = scenario.images().front().input;
      auto query = MakeGalleryRequest<v1::ListEventsRequest>(gallery);
      query.set_camera(frame.camera());
      auto deletion = MakeGalleryRequest<v1::DeleteCameraRequest>(gallery);
      deletion.set_camera(frame.camera());
      const auto use_event = [=](const v1::ListEventsResponse& page) {
        Step last_step = MakeStep("DeleteCamera", deletion);
        if (page.events().empty() || make_step == nullptr) return last_step;
        return ChainStep<google::protobuf::Message>(make_step(page.events(0)),
                                                    [=](const auto&) { return Step(last_step); });
      };
      return ChainStep<v1::TrackResponse>(MakeStep("Track", frame), [=](const auto&) {
        return ChainStep<v1::ListEventsResponse>(MakeStep("ListEvents", query), use_event);
      });
    });
  };
}

Step MakeGetEventStep(const v1::Event& event) {
  auto request = MakeGalleryRequest<v1::GetEventRequest>(event.gallery());
  request.set_event_id(event.event_id());
  return MakeStep("GetEvent", request);
}

Step MakeNameEventsStep(const v1::Event& event) {
  auto request = MakeSubjectRequest<v1::NameEventsRequest>(event.gallery(), event.camera());
  request.add_event_ids(event.event_id());
  return MakeStep("NameEvents", request);
}

Step MakeDismissEventsStep(const v1::Event& event) {
  auto request = MakeGalleryRequest<v1::DismissEventsRequest>(event.gallery());
  request.add_event_ids(event.event_id());
  return MakeStep("DismissEvents", request);
}

// The webhook is for a camera that has no events, so the server never contacts its URL.
Workload CreateAndDeleteWebhook(Scenario& scenario) {
  return MakeGeneratedWorkload([&scenario] {
    v1::CreateWebhookRequest creation;
    creation.set_url("http://facespace-load.invalid/");
    creation.set_camera(scenario.GenerateName());
    return ChainStep<v1::CreateWebhookResponse>(MakeStep("CreateWebhook", creation),
                                                [](const auto& created) {
                                                  v1::DeleteWebhookRequest deletion;
                                                  deletion.set_webhook_id(created.webhook_id());
                                                  return MakeStep("DeleteWebhook", deletion);
                                                });
  });
}

}  // namespace

Operations GetEventOperations() {
  return {
      {"list-events", MakeEventReadOperation<v1::ListEventsRequest>("ListEvents")},
      {"watch-events", MakeEventReadOperation<v1::WatchEventsRequest>("WatchEvents")},
      {"list-cameras", MakeEventReadOperation<v1::ListCamerasRequest>("ListCameras")},
      {"list-last-seen", ListLastSeen},
      {"get-event", MakeRecordingOperation(MakeGetEventStep)},
      {"name-events", MakeRecordingOperation(MakeNameEventsStep)},
      {"dismiss-events", MakeRecordingOperation(MakeDismissEventsStep)},
      {"delete-camera", MakeRecordingOperation(nullptr)},
      {"create-webhook", CreateAndDeleteWebhook},
      {"delete-webhook", CreateAndDeleteWebhook},
      {"list-webhooks",
       [](Scenario& /*scenario*/) {
         return MakeRoundRobinWorkload({MakeStep("ListWebhooks", v1::ListWebhooksRequest())});
       }},
  };
}

}  // namespace facespace
