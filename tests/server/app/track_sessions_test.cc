#include "server/app/track_sessions.h"

#include <gtest/gtest.h>

#include "proto/errors.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(TrackSessions, LimitsEachKeyUntilItsSessionsAreIdle) {
  TrackSessions sessions;
  const auto start = TrackSessions::Clock::now();
  const auto first = ValueOrThrow(sessions.FindOrCreate(1, "0", start));
  for (size_t i = 1; i < TrackSessions::kMaxSessionsPerKey; ++i) {
    EXPECT_NE(ValueOrThrow(sessions.FindOrCreate(1, Cat(i), start)), first);
  }
  EXPECT_TRUE(FailsWith(sessions.FindOrCreate(1, "extra", start), v1::OVERLOADED));
  EXPECT_EQ(ValueOrThrow(sessions.FindOrCreate(1, "0", start)), first);
  EXPECT_NE(ValueOrThrow(sessions.FindOrCreate(2, "0", start)), first);

  const auto later = start + TrackSessions::kIdleTimeout;
  EXPECT_TRUE(sessions.FindOrCreate(1, "extra", later).ok());
  EXPECT_NE(ValueOrThrow(sessions.FindOrCreate(1, "0", later)), first);
}

}  // namespace
}  // namespace facespace
