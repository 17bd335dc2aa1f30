// The worker pools and the parallel loop.

#include "server/dispatch/scheduler.h"

#include <gmock/gmock.h>

#include <future>
#include <latch>

#include "server/dispatch/cooperative_yield.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

// Occupies one thread of `pool` until destruction.
class BlockedTask {
 public:
  BlockedTask(WorkerPool& pool, int64_t key_id) {
    const auto started = std::make_shared<std::promise<void>>();
    pool.SubmitContinuation(key_id,
                            [started, released = gate_.get_future().share()](SearchBatcher&) {
                              started->set_value();
                              released.wait();
                            });
    started->get_future().wait();
  }

 private:
  std::promise<void> gate_;
};

TEST(WorkerPool, RefusesATaskThatWouldMissItsDeadline) {
  using std::chrono::steady_clock;
  constexpr std::chrono::milliseconds kTaskTime(100);
  const auto do_nothing = [](SearchBatcher&) {};
  Metrics metrics;
  WorkerPool pool({.name = "test"}, metrics);
  pool.SubmitContinuation(1, [=](SearchBatcher&) { std::this_thread::sleep_for(kTaskTime); });
  const BlockedTask blocked(pool, 1);
  for (int i = 0; i < 100; ++i) ValueOrThrow(pool.Submit(1, Deadline::max(), do_nothing));
  EXPECT_TRUE(FailsWith(pool.Submit(1, steady_clock::now() + kTaskTime, do_nothing), v1::OVERLOADED,
                        "deadline"));
  ValueOrThrow(pool.Submit(1, steady_clock::now() + std::chrono::hours(1), do_nothing));
  // Another key does not wait behind that queue.
  ValueOrThrow(pool.Submit(2, steady_clock::now() + kTaskTime, do_nothing));
}

TEST(WorkerPool, ServesKeysInTurn) {
  std::string order;
  Metrics metrics;
  {
    WorkerPool pool({.name = "test"}, metrics);
    const BlockedTask blocked(pool, 0);
    for (const char key : std::string_view("aaaabbc")) {
      pool.SubmitContinuation(key, [&order, key](SearchBatcher&) { order += key; });
    }
  }
  EXPECT_EQ(order, "abcabaa");
}

TEST(WorkerPool, KeepsAThreadForOtherKeys) {
  std::atomic<bool> has_second_task_run = false;
  Metrics metrics;
  {
    WorkerPool pool({.name = "test", .thread_count = 2, .max_threads_per_key = 1}, metrics);
    const BlockedTask first_key(pool, 1);
    pool.SubmitContinuation(1, [&](SearchBatcher&) { has_second_task_run = true; });
    const BlockedTask second_key(pool, 2);
    EXPECT_FALSE(has_second_task_run);
  }
  EXPECT_TRUE(has_second_task_run);
}

TEST(Scheduler, ParallelForRunsEachIndexOnceOnSeveralThreads) {
  Metrics metrics;
  Scheduler scheduler({.thread_count = 3}, metrics);
  std::vector<int> run_counts(100);
  std::latch three_threads(3);
  ValueOrThrow(scheduler.ParallelFor(0, run_counts.size(), [&](size_t i) {
    if (i < 3) three_threads.arrive_and_wait();
    ++run_counts[i];
  }));
  EXPECT_THAT(run_counts, testing::Each(1));
  ValueOrThrow(scheduler.ParallelFor(0, 0, [](size_t) { ADD_FAILURE(); }));
}

TEST(CooperativeYield, SleepsUnderContentionAfterATimeSlice) {
  CooperativeYield yield;
  const auto start_time = CooperativeYield::Clock::now();
  yield.MaybeSleep(start_time, /*is_contended=*/true);
  EXPECT_GE(CooperativeYield::Clock::now() - start_time, CooperativeYield::kSleepTime);
}

}  // namespace
}  // namespace facespace
