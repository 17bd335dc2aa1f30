// Random operations on a healthy disk, under simulated power loss, and with injected I/O errors.

#include <gmock/gmock.h>
#include <sqlite3.h>

#include <atomic>
#include <fstream>

#include "tests/crash/faulty_disk.h"
#include "tests/crash/reference.h"
#include "tests/service/local/local_service.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

class Disk : public testing::Test {
 protected:
  static void SetUpTestSuite() { FaultyDisk::Install(); }
};

Caller MakeCaller(LocalService& service) {
  return std::bind_front(&LocalService::Invoke, &service);
}

ReferenceState Reopen(const std::filesystem::path& directory) {
  return ReadServiceState(
      MakeCaller(*ValueOrThrow(LocalService::Open(directory, GetSmallModel(0)))));
}

TEST_F(Disk, RandomOperationsAgreeWithTheReference) {
  const TempDir directory;
  std::mt19937 random(1);
  ReferenceState reference;
  for (int round = 0; round < GetRoundCount(8); ++round) {
    const auto service = ValueOrThrow(LocalService::Open(directory.path(), GetSmallModel(0)));
    for (int step = 0; step < 100; ++step) {
      if (step % 5 == 0) {
        ASSERT_TRUE(ReadServiceState(MakeCaller(*service)).IsEquivalentTo(reference));
      }
      const Operation operation = MakeRandomOperation(reference, random);
      const absl::Status status = operation.Run(MakeCaller(*service));
      ASSERT_EQ(GetErrorReason(status), operation.expected_error)
          << operation.method << ": " << status;
      reference = operation.after;
    }
  }
}

bool OpensAsOneOf(const FaultyDisk::Files& files, const ReferenceState& before,
                  const ReferenceState& after) {
  const TempDir directory;
  for (const auto& [name, contents] : files)
    std::ofstream(directory / name, std::ios::binary) << contents;
  try {
    const ReferenceState actual = Reopen(directory.path());
    return actual.IsEquivalentTo(before) || actual.IsEquivalentTo(after);
  } catch (const std::runtime_error&) {
    return false;
  }
}

// Simulates power loss at random disk calls and after operations. Returns how many lost or
// corrupted data.
int CountPowerLossFailures(int power_loss_count, bool uses_fsync) {
  const TempDir directory;
  std::mt19937 random(2);
  std::mt19937 disk_random(3);
  std::vector<FaultyDisk::Files> crash_states;
  FaultyDisk disk(directory.path());
  disk.syncs = uses_fsync;
  disk.before_call = [&](DiskCall call) {
    const int one_in = call == DiskCall::kSync ? 3 : 30;
    if (disk_random() % one_in == 0) crash_states.push_back(disk.SimulatePowerLoss(disk_random));
    return SQLITE_OK;
  };
  const auto service = ValueOrThrow(LocalService::Open(directory.path(), GetSmallModel(0)));
  ReferenceState reference;
  int failure_count = 0;
  while (power_loss_count > 0) {
    const Operation operation = MakeRandomOperation(reference, random);
    EXPECT_EQ(GetErrorReason(operation.Run(MakeCaller(*service))), operation.expected_error);
    power_loss_count -= static_cast<int>(crash_states.size()) + 1;
    for (const FaultyDisk::Files& files : std::exchange(crash_states, {})) {
      failure_count += !OpensAsOneOf(files, reference, operation.after);
    }
    reference = operation.after;
    failure_count += !OpensAsOneOf(disk.SimulatePowerLoss(disk_random), reference, reference);
  }
  return failure_count;
}

TEST_F(Disk, APowerCutLosesNoAcknowledgedWrite) {
  EXPECT_EQ(CountPowerLossFailures(GetRoundCount(200), /*uses_fsync=*/true), 0);
}

TEST_F(Disk, WithoutSyncingAPowerCutDoes) {
  EXPECT_GT(CountPowerLossFailures(40, /*uses_fsync=*/false), 0);
}

// Runs a fixed sequence in which disk call number `failing` fails. Returns false if there are fewer
// calls.
bool RunWithFailingCall(int failing) {
  const TempDir directory;
  std::atomic<int> calls = 0;
  FaultyDisk disk(directory.path());
  disk.before_call = [&](DiskCall) { return calls++ == failing ? SQLITE_IOERR : SQLITE_OK; };
  auto opened = LocalService::Open(directory.path(), GetSmallModel(0));
  EXPECT_TRUE(opened.ok() || FailsWith(opened, v1::STORAGE_FAILED));
  auto service = ValueOrThrow(opened.ok() ? std::move(opened)
                                          : LocalService::Open(directory.path(), GetSmallModel(0)));
  std::mt19937 random(4);
  ReferenceState reference;
  for (int step = 0; step < 16; ++step) {
    const bool is_maintenance = step % 5 == 4;
    const Operation operation = is_maintenance ? MakeRandomMaintenance(reference, random)
                                               : MakeRandomEdit(reference, random);
    const absl::Status status = operation.Run(MakeCaller(*service));
    if (GetErrorReason(status) != operation.expected_error) {
      EXPECT_TRUE(FailsWith(status, v1::STORAGE_FAILED));
      const ReferenceState actual = ReadServiceState(MakeCaller(*service));
      if (actual.IsEquivalentTo(reference)) continue;
      EXPECT_TRUE(actual.IsEquivalentTo(operation.after)) << operation.method << " is half done";
    }
    reference = operation.after;
  }
  service.reset();
  const bool failed = calls.exchange(failing + 1) > failing;
  EXPECT_TRUE(Reopen(directory.path()).IsEquivalentTo(reference));
  return failed;
}

TEST_F(Disk, EachCallMayFailInTurn) {
  int failing = 0;
  for (; !HasFailure(); ++failing) {
    SCOPED_TRACE(failing);
    if (!RunWithFailingCall(failing)) break;
  }
  EXPECT_GT(failing, 100);
}

TEST_F(Disk, WhenFullWritesFailAndReadsGoOn) {
  const TempDir directory;
  std::atomic<bool> full = false;
  FaultyDisk disk(directory.path());
  disk.before_call = [&](DiskCall call) {
    return full && call == DiskCall::kWrite ? SQLITE_FULL : SQLITE_OK;
  };
  const auto service = ValueOrThrow(LocalService::Open(directory.path(), GetSmallModel(0)));
  std::mt19937 random(5);
  ReferenceState reference;
  for (int step = 0; step < 60; ++step) {
    const Operation operation = MakeRandomEdit(reference, random);
    full = step >= 20 && step < 40;
    if (full && operation.after.IsEquivalentTo(reference)) continue;
    ASSERT_EQ(GetErrorReason(operation.Run(MakeCaller(*service))),
              full ? v1::DISK_FULL : operation.expected_error);
    if (!full) reference = operation.after;
    ASSERT_TRUE(ReadServiceState(MakeCaller(*service)).IsEquivalentTo(reference));
  }
}

}  // namespace

}  // namespace facespace
