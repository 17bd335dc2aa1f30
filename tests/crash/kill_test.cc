// SIGKILL at random moments, while one caller edits and another backs up and changes the model.

#include <gmock/gmock.h>

#include <future>
#include <thread>

#include "tests/crash/reference.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

// The state that was last acknowledged, and the one that the call in flight would have made.
struct InterruptedRun {
  ReferenceState acknowledged;
  ReferenceState in_flight;
  int done = 0;
};

InterruptedRun RunUntilKilled(const Caller& call, ReferenceState reference, unsigned seed,
                              Operation (*generate)(const ReferenceState&, std::mt19937&)) {
  std::mt19937 random(seed);
  for (int done = 0;; ++done) {
    const Operation operation = generate(reference, random);
    const absl::Status status = operation.Run(call);
    if (GetErrorReason(status) == v1::SERVER_UNAVAILABLE) return {reference, operation.after, done};
    EXPECT_EQ(GetErrorReason(status), operation.expected_error)
        << operation.method << ": " << status;
    reference = operation.after;
  }
}

TEST(Kill, LosesNoAcknowledgedWriteAndLeavesNothingHalfDone) {
  TestServer server(GetSmallModel(0));
  std::mt19937 random(6);
  ReferenceState reference;
  int edit_count = 0;
  int maintenance_count = 0;
  for (int round = 0; round < GetRoundCount(20); ++round) {
    SCOPED_TRACE(round);
    ClientOptions options = server.options();
    options.attempts = 1;
    const Link link(options);
    const Caller call = std::bind_front(&Link::Call, &link);
    auto editor =
        std::async(std::launch::async, RunUntilKilled, call, reference, random(), MakeRandomEdit);
    auto maintenance_worker = std::async(std::launch::async, RunUntilKilled, call, reference,
                                         random(), MakeRandomMaintenance);
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 200'000));
    server.Stop(SIGKILL);
    const InterruptedRun edits = editor.get();
    const InterruptedRun maintenance = maintenance_worker.get();
    edit_count += edits.done;
    maintenance_count += maintenance.done;

    server.Start();
    const ReferenceState actual =
        ReadServiceState(std::bind_front(&Link::Call, &server.client().link()));
    reference =
        actual.galleries == edits.acknowledged.galleries ? edits.acknowledged : edits.in_flight;
    // A store without faces goes back to the model of the server's --model.
    const bool empty =
        std::ranges::all_of(actual.galleries, [](auto& one) { return one.second.empty(); });
    ASSERT_TRUE(empty || actual.model == maintenance.acknowledged.model ||
                actual.model == maintenance.in_flight.model);
    reference.model = actual.model;
    ASSERT_TRUE(actual.IsEquivalentTo(reference));
  }
  EXPECT_GT(edit_count, 0);
  EXPECT_GT(maintenance_count, 0);
}

}  // namespace

}  // namespace facespace
