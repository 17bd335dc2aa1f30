// The handlers, called in process.

#include "server/app/handlers.h"

#include <gmock/gmock.h>

#include "server/app/identify.h"
#include "server/state/open.h"
#include "tests/service/faces.h"
#include "tests/service/messages.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr size_t kGrpcDefaultReceiveBytes = size_t{4} << 20;

class HandlerTest : public testing::Test {
 protected:
  // Each context has the present snapshot and a new response budget.
  Context MakeContext(v1::Role role = v1::ROLE_ADMIN, CancellationToken cancellation = {}) {
    auto key = std::make_shared<v1::KeyRecord>();
    key->set_role(role);
    return {.services = services_,
            .snapshot = state_->snapshot(),
            .principal = Principal(key),
            .method = "Test",
            .cancellation = std::move(cancellation),
            .response_budget = response_budget_.emplace(response_memory_, 0),
            .parallel_for = [](size_t count, const std::function<void(size_t)>& body) {
              for (size_t i = 0; i < count; ++i) body(i);
              return absl::OkStatus();
            }};
  }

  template <typename Response>
  absl::StatusOr<Response> Commit(absl::StatusOr<PendingWrite<Response>> pending) {
    FS_RETURN_IF_ERROR(pending.status());
    if (pending->write) {
      FS_RETURN_IF_ERROR(state_->Run([&](Transaction& transaction) {
        return pending->write(transaction, pending->response);
      }));
    }
    return std::move(pending->response);
  }

  absl::StatusOr<v1::IdentifyResponse> Identify(const v1::IdentifyRequest& request,
                                                v1::Role role = v1::ROLE_ADMIN) {
    const Context context = MakeContext(role);
    FS_ASSIGN_OR_RETURN(const auto search, app::Identify(context, request));
    app::RunSearchBatch(metrics_, std::array{search.identification.get()});
    return Commit(search.finish(context, *search.identification));
  }

  void EnrollPeople(int person_count, int sample_count, size_t metadata_bytes = 0) {
    v1::EnrollBatch batch = Proto("all_or_nothing: true");
    for (int i = 0; i < person_count * sample_count; ++i) {
      const int person = 1 + i / sample_count;
      // Beyond the first ten, subjects repeat those people's images.
      v1::EnrollRequest& item = *batch.add_items() = MakeEnrollRequest(
          Cat("person ", person), RenderFacePng(1 + (person - 1) % 10, 1 + i % sample_count));
      (*item.mutable_metadata())["team"] = "red" + std::string(metadata_bytes, '.');
    }
    ValueOrThrow(Commit(app::EnrollStream(MakeContext(), batch)));
  }

  TempDir directory_;
  std::unique_ptr<State> state_ = ValueOrThrow(
      OpenState({.data_directory = directory_ / "data", .fallback_model = GetTestModel()}));
  Metrics metrics_;
  events::EventLog event_log_{*state_, metrics_};
  MemoryBudget working_memory_{{.purpose = "decoding"}, 1 << 30};
  MemoryBudget response_memory_{{.purpose = "responses"}, 1 << 30};
  std::optional<ResponseBudget> response_budget_;
  Services services_{.state = *state_,
                     .metrics = metrics_,
                     .events = event_log_,
                     .working_memory = working_memory_};
};

TEST_F(HandlerTest, EnrollChangesNothingUntilItsWriteRunsAndReplaysARetry) {
  v1::EnrollRequest request = MakeEnrollRequest("Ada", RenderFacePng(1, 1));
  request.set_request_id("once");
  auto pending = app::Enroll(MakeContext(), request);
  EXPECT_EQ(state_->snapshot()->FaceCount(), 0);
  const v1::EnrollResponse first = ValueOrThrow(Commit(std::move(pending)));
  EXPECT_EQ(state_->snapshot()->FaceCount(), 1);
  EXPECT_EQ(first.revision(), state_->snapshot()->head.revision());

  const v1::EnrollResponse retry = ValueOrThrow(Commit(app::Enroll(MakeContext(), request)));
  EXPECT_EQ(retry.face_id(), first.face_id());
  EXPECT_EQ(retry.revision(), first.revision());
  EXPECT_FALSE(retry.duplicate());
  request.set_subject("Grace");
  EXPECT_TRUE(FailsWith(Commit(app::Enroll(MakeContext(), request)), v1::REQUEST_ID_REUSED));
}

TEST_F(HandlerTest, ABatchReportsEachItemOrFailsAsAWhole) {
  v1::EnrollBatch batch;
  *batch.add_items() = MakeEnrollRequest("Ada", RenderFacePng(1, 1));
  *batch.add_items() = MakeEnrollRequest("Grace", "not an image");
  *batch.add_items() = MakeEnrollRequest("Ada", RenderFacePng(1, 2));
  batch.mutable_items(2)->set_mode(v1::ENROLL_MODE_NEW_SUBJECT);
  batch.set_all_or_nothing(true);
  EXPECT_TRUE(FailsWith(Commit(app::EnrollStream(MakeContext(), batch)),
                        v1::IMAGE_FORMAT_UNSUPPORTED, "item 2"));
  batch.set_all_or_nothing(false);
  const v1::EnrollBatchResponse response =
      ValueOrThrow(Commit(app::EnrollStream(MakeContext(), batch)));
  EXPECT_NE(response.items(0).response().face_id(), 0);
  EXPECT_EQ(response.items(1).error().reason(), v1::IMAGE_FORMAT_UNSUPPORTED);
  EXPECT_EQ(response.items(2).error().reason(), v1::SUBJECT_EXISTS);
  EXPECT_EQ(state_->snapshot()->FaceCount(), 1);
}

TEST_F(HandlerTest, ACancelledBatchStopsEarlyAndWritesNothing) {
  v1::EnrollBatch enrollments;
  v1::IdentifyBatch queries;
  const std::string image = RenderFacePng(1, 1);
  for (int i = 0; i < 1000; ++i) {
    *enrollments.add_items() = MakeEnrollRequest(Cat(i), image);
    *queries.add_items() = MakeIdentifyRequest(image);
  }
  int poll_count = 0;
  const CancellationToken token(
      [&] { return ++poll_count > 20 ? Error(v1::DEADLINE_PASSED, "late") : absl::OkStatus(); });
  EXPECT_TRUE(FailsWith(app::EnrollStream(MakeContext(v1::ROLE_ADMIN, token), enrollments),
                        v1::DEADLINE_PASSED));
  EXPECT_LT(std::exchange(poll_count, 0), 100);
  EXPECT_TRUE(FailsWith(app::IdentifyStream(MakeContext(v1::ROLE_ADMIN, token), queries),
                        v1::DEADLINE_PASSED));
  EXPECT_LT(poll_count, 100);
}

TEST_F(HandlerTest, AResponseIsBoundedInBytesAndByTheMemoryBudget) {
  EnrollPeople(300, 1, 15'000);
  const v1::IdentifyRequest query = MakeIdentifyRequest(RenderFacePng(1, 2), 300);
  const size_t response_bytes = ValueOrThrow(Identify(query)).ByteSizeLong();
  EXPECT_GE(response_memory_.used_bytes(), response_bytes);

  v1::IdentifyBatch batch;
  while (batch.items_size() * response_bytes <= size_t{64} << 20) *batch.add_items() = query;
  EXPECT_TRUE(FailsWith(app::IdentifyStream(MakeContext(), batch), v1::LIMIT_EXCEEDED, "64 MiB"));

  response_budget_.reset();
  response_memory_.SetCapacity(2 * response_bytes);
  MemoryReservation other_key(response_memory_, 1);
  ValueOrThrow(other_key.Grow(response_bytes));
  EXPECT_TRUE(FailsWith(Identify(query), v1::OVERLOADED, "responses"));
}

TEST_F(HandlerTest, PagesFitTheDefaultGrpcLimitAndOmitNothing) {
  EnrollPeople(600, 1, 15'000);
  v1::ListSubjectsRequest list = Proto("page_size: 1000");
  int subject_count = 0;
  do {
    const v1::ListSubjectsResponse page = ValueOrThrow(app::ListSubjects(MakeContext(), list));
    EXPECT_LT(page.ByteSizeLong(), kGrpcDefaultReceiveBytes);
    subject_count += page.subjects_size();
    list.set_page_token(page.next_page_token());
  } while (!list.page_token().empty());
  EXPECT_EQ(subject_count, 600);
}

TEST_F(HandlerTest, ReviewPagesFitTheDefaultGrpcLimit) {
  // 400 pairs of subjects that share an image.
  v1::EnrollBatch batch = Proto("all_or_nothing: true");
  for (int i = 0; i < 800; ++i) {
    v1::EnrollRequest& item = *batch.add_items() =
        MakeEnrollRequest(Cat(i), RenderFacePng(1 + i / 2, 1));
    (*item.mutable_metadata())["note"] = std::string(15'000, '.');
  }
  ValueOrThrow(Commit(app::EnrollStream(MakeContext(), batch)));
  v1::ReviewGalleryRequest review;
  int face_count = 0;
  size_t total_bytes = 0;
  do {
    const v1::ReviewGalleryResponse page = ValueOrThrow(app::ReviewGallery(MakeContext(), review));
    EXPECT_LT(page.ByteSizeLong(), kGrpcDefaultReceiveBytes);
    face_count += page.faces_checked();
    total_bytes += page.ByteSizeLong();
    review.set_page_token(page.next_page_token());
  } while (!review.page_token().empty());
  EXPECT_EQ(face_count, 800);
  EXPECT_GT(total_bytes, kGrpcDefaultReceiveBytes);
}

TEST_F(HandlerTest, AnImageThatCannotFitInMemoryIsTooLargeAndNotDamaged) {
  working_memory_.SetCapacity(1 << 20);
  const std::string image = RenderFacePng(1, 1);
  EXPECT_TRUE(FailsWith(Identify(MakeIdentifyRequest(image)), v1::IMAGE_TOO_LARGE, "memory limit"));
  v1::PreviewRequest preview;
  preview.mutable_input()->set_image(image);
  EXPECT_TRUE(FailsWith(app::Preview(MakeContext(), preview), v1::IMAGE_TOO_LARGE, "memory limit"));
}

TEST_F(HandlerTest, VerifyDoesNotRevealEnrolledNamesToARecogniseKey) {
  EnrollPeople(4, 3);
  const auto verify = [&](const std::string& subject, v1::Role role) {
    v1::VerifyRequest request;
    request.set_subject(subject);
    request.mutable_input()->set_image(RenderFacePng(2, 1));
    return app::Verify(MakeContext(role), request);
  };
  v1::VerifyResponse present = ValueOrThrow(verify("person 3", v1::ROLE_RECOGNISE));
  EXPECT_EQ(present.verdict(), v1::VERDICT_UNKNOWN);
  present.set_subject("nobody");
  EXPECT_EQ(ValueOrThrow(verify("nobody", v1::ROLE_RECOGNISE)).DebugString(),
            present.DebugString());
  const v1::VerifyResponse match = ValueOrThrow(verify("person 2", v1::ROLE_RECOGNISE));
  EXPECT_EQ(match.verdict(), v1::VERDICT_MATCH);
  EXPECT_GT(match.score(), 0);
  EXPECT_TRUE(FailsWith(verify("nobody", v1::ROLE_ENROL), v1::SUBJECT_NOT_FOUND));
}

TEST_F(HandlerTest, AFilterNeedsTheEnrolRole) {
  EnrollPeople(4, 3);
  v1::IdentifyRequest query = MakeIdentifyRequest(RenderFacePng(2, 1));
  (*query.mutable_filter())["team"] = "red";
  EXPECT_EQ(ValueOrThrow(Identify(query, v1::ROLE_ENROL)).faces(0).subject(), "person 2");
  EXPECT_TRUE(FailsWith(Identify(query, v1::ROLE_RECOGNISE), v1::ROLE_TOO_LOW, "filter"));
}

TEST_F(HandlerTest, EachTrackHandlerKeepsItsOwnTracks) {
  v1::TrackRequest frame;
  frame.mutable_input()->set_image(RenderFacePng(1, 1));
  const auto handler = app::MakeTrackHandler();
  const auto get_track_id = [&](const auto& track) {
    return ValueOrThrow(track(MakeContext(), frame)).faces(0).track_id();
  };
  const int64_t first_id = get_track_id(handler);
  EXPECT_EQ(get_track_id(handler), first_id);
  *frame.mutable_input()->mutable_box() = Proto("x: 0 y: 0 width: 8 height: 8");
  EXPECT_NE(get_track_id(handler), first_id);
  EXPECT_EQ(get_track_id(app::MakeTrackHandler()), first_id);
}

}  // namespace
}  // namespace facespace
