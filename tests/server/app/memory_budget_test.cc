// Memory budgets and the rate limiter.

#include "server/app/memory_budget.h"

#include <gmock/gmock.h>

#include <future>

#include "server/auth/rate_limiter.h"
#include "tests/service/messages.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using std::chrono::milliseconds;

// Large reservations may total 700 bytes.
MemoryBudget MakeBudget() {
  return {{.purpose = "tests", .max_uncounted_bytes = 10, .max_small_bytes = 50}, 800};
}

TEST(MemoryBudget, KeepsRoomForSmallReservations) {
  MemoryBudget budget = MakeBudget();
  MemoryReservation large(budget, 1);
  EXPECT_TRUE(FailsWith(large.Grow(701), v1::LIMIT_EXCEEDED, "memory limit"));
  ValueOrThrow(large.Grow(700));
  EXPECT_TRUE(FailsWith(MemoryReservation(budget, 2).Grow(51), v1::OVERLOADED, "memory for tests"));
  MemoryReservation first_small(budget, 1);
  MemoryReservation second_small(budget, 2);
  ValueOrThrow(first_small.Grow(50));
  ValueOrThrow(second_small.Grow(50));
  EXPECT_TRUE(FailsWith(MemoryReservation(budget, 3).Grow(11), v1::OVERLOADED));
  ValueOrThrow(MemoryReservation(budget, 3).Grow(10));
  large.Release();
  EXPECT_EQ(budget.used_bytes(), 100);
}

TEST(MemoryBudget, LimitsAKeyToAboutHalf) {
  MemoryBudget budget = MakeBudget();
  MemoryReservation held(budget, 1);
  ValueOrThrow(held.Grow(400));
  EXPECT_TRUE(FailsWith(MemoryReservation(budget, 1).Grow(100), v1::OVERLOADED, "share"));
  ValueOrThrow(MemoryReservation(budget, 2).Grow(300));
  EXPECT_EQ(budget.used_bytes(), 400);
}

TEST(MemoryBudget, AcquireWaitsInOrderAndCanBeCancelled) {
  MemoryBudget budget = MakeBudget();
  MemoryReservation held(budget, 1);
  ValueOrThrow(held.Grow(400));
  std::promise<void> waiting;
  std::once_flag once;
  const CancellationToken report_wait([&] {
    std::call_once(once, [&] { waiting.set_value(); });
    return absl::OkStatus();
  });
  auto waiter = std::async(std::launch::async,
                           [&] { return MemoryReservation(budget, 1).Acquire(600, report_wait); });
  waiting.get_future().wait();
  const CancellationToken cancelled([] { return Error(v1::DEADLINE_PASSED, "cancelled"); });
  // There is room for both, but only the small one may overtake the waiter.
  EXPECT_TRUE(FailsWith(MemoryReservation(budget, 2).Acquire(100, cancelled), v1::DEADLINE_PASSED));
  EXPECT_EQ(MemoryReservation(budget, 2).Acquire(50, cancelled), absl::OkStatus());
  held.Release();
  ValueOrThrow(waiter.get());
  EXPECT_TRUE(FailsWith(held.Acquire(701, {}), v1::LIMIT_EXCEEDED));
  EXPECT_EQ(budget.used_bytes(), 0);
}

TEST(RateLimiter, AllowsOneSecondsBurstAndThenDelaysOrRefuses) {
  RateLimiter limiter;
  const v1::KeyRecord key = Proto("id: 1 calls_per_second: 8");
  const RateLimiter::Clock::time_point start(std::chrono::seconds(1000));
  EXPECT_EQ(ValueOrThrow(limiter.Charge(key, 8, start)), milliseconds(0));
  EXPECT_TRUE(FailsWith(limiter.Charge(key, 1, start), v1::RATE_LIMITED));
  EXPECT_TRUE(FailsWith(limiter.Charge(key, 9, start, milliseconds(1000)), v1::RATE_LIMITED));
  EXPECT_EQ(ValueOrThrow(limiter.Charge(key, 4, start, milliseconds(1000))), milliseconds(500));
  EXPECT_TRUE(FailsWith(limiter.Charge(key, 1, start + milliseconds(500)), v1::RATE_LIMITED));
  ValueOrThrow(limiter.Charge(key, 1, start + milliseconds(625)));
  ValueOrThrow(limiter.Charge(Proto("id: 2"), 1'000'000, start));
}

}  // namespace
}  // namespace facespace
