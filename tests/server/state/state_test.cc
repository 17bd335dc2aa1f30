// The writer thread: group commits, rollbacks and erasure.

#include <gmock/gmock.h>
#include <sqlite3.h>

#include <future>
#include <latch>

#include "core/base/file.h"
#include "server/state/open.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using std::chrono_literals::operator""ms;
using std::chrono_literals::operator""s;

constexpr char kSecretName[] = "Rumpelstiltskin";

// An open read transaction on a connection that the store does not know, like another process's.
class ExternalReader {
 public:
  explicit ExternalReader(const std::filesystem::path& directory) {
    sqlite3_open(GetDatabasePath(directory).c_str(), &connection_);
    EXPECT_EQ(sqlite3_exec(connection_, "BEGIN; SELECT * FROM subjects", nullptr, nullptr, nullptr),
              SQLITE_OK);
  }
  ExternalReader(const ExternalReader&) = delete;
  ExternalReader& operator=(const ExternalReader&) = delete;
  ~ExternalReader() { sqlite3_close(connection_); }

 private:
  sqlite3* connection_ = nullptr;
};

class StateTest : public testing::Test {
 protected:
  StateTest() { Reopen(); }

  void Reopen() {
    state_.reset();
    state_ =
        ValueOrThrow(OpenState({.data_directory = directory_.path(), .fallback_model = model_}));
  }

  static Write AddSubject(const std::string& name, const absl::Status& result = absl::OkStatus()) {
    return [=](Transaction& transaction) {
      v1::SubjectRecord subject;
      subject.set_gallery(transaction.snapshot().galleries.FindId(kDefaultGallery));
      subject.set_name(name);
      transaction.Put(subject);
      return result;
    };
  }

  static absl::Status DeleteFirstSubject(Transaction& transaction) {
    transaction.DeleteSubject(transaction.snapshot().galleries.FindId(kDefaultGallery), 1);
    return absl::OkStatus();
  }

  static std::vector<std::string> ListNames(const Snapshot& snapshot) {
    std::vector<std::string> names;
    snapshot.galleries.Find(snapshot.galleries.FindId(kDefaultGallery))
        ->subjects.ForEach(0, [&](SubjectId, const SubjectEntry& subject) {
          names.push_back(subject.name);
          return true;
        });
    return names;
  }

  // Submits `writes` while the writer is busy, so that they form one batch.
  std::vector<absl::Status> SubmitAsBatch(const std::vector<Write>& writes) {
    std::latch writer_busy(1);
    std::latch all_submitted(1);
    state_->Submit(
        [&](Transaction&) {
          writer_busy.count_down();
          all_submitted.wait();
          return absl::OkStatus();
        },
        [](const absl::Status&) {});
    writer_busy.wait();
    std::vector<absl::Status> statuses(writes.size());
    for (size_t i = 0; i < writes.size(); ++i) {
      state_->Submit(writes[i],
                     [&statuses, i](const absl::Status& status) { statuses[i] = status; });
    }
    all_submitted.count_down();
    ValueOrThrow(state_->Run([](Transaction&) { return absl::OkStatus(); }));
    return statuses;
  }

  bool IsOnDisk(std::string_view text) const {
    return std::ranges::any_of(std::filesystem::directory_iterator(directory_.path()),
                               [&](const auto& entry) {
                                 return ReadFile(entry.path(), 1 << 30).value_or("").contains(text);
                               });
  }

  const TempDir directory_;
  const std::string model_ = ValueOrThrow(ReadFile(FACESPACE_SAMPLES "/0.1/model", 1 << 30));

  std::unique_ptr<State> state_;
};

TEST_F(StateTest, QueuedWritesShareOneRevisionAndOldSnapshotsStayUnchanged) {
  const std::shared_ptr<const Snapshot> before = state_->snapshot();
  EXPECT_THAT(SubmitAsBatch({AddSubject("a"), AddSubject("b")}), testing::Each(absl::OkStatus()));
  EXPECT_EQ(state_->snapshot()->head.revision(), before->head.revision() + 1);
  EXPECT_THAT(ListNames(*state_->snapshot()), testing::ElementsAre("a", "b"));
  EXPECT_THAT(ListNames(*before), testing::IsEmpty());
}

TEST_F(StateTest, AWriteThatFailsHalfWayIsRolledBackAlone) {
  const absl::Status error = Error(v1::INVALID_REQUEST, "failed");
  EXPECT_THAT(SubmitAsBatch({AddSubject("a"), AddSubject("b", error), AddSubject("c")}),
              testing::ElementsAre(absl::OkStatus(), error, absl::OkStatus()));
  EXPECT_THAT(ListNames(*state_->snapshot()), testing::ElementsAre("a", "c"));
  Reopen();
  EXPECT_THAT(ListNames(*state_->snapshot()), testing::ElementsAre("a", "c"));
}

TEST_F(StateTest, DestructionCompletesTheSubmittedWrites) {
  for (int i = 0; i < 20; ++i) state_->Submit(AddSubject(Cat(i)), [](const absl::Status&) {});
  Reopen();
  EXPECT_THAT(ListNames(*state_->snapshot()), testing::SizeIs(20));
}

TEST_F(StateTest, AFailedCommitPublishesNothing) {
  std::filesystem::remove(GetDatabasePath(directory_.path()));
  EXPECT_TRUE(FailsWith(state_->Run(AddSubject("a")), v1::STORAGE_FAILED, "was removed"));
  EXPECT_THAT(ListNames(*state_->snapshot()), testing::IsEmpty());
}

TEST_F(StateTest, AnErasureWaitsForOwnReadersPastTheTimeout) {
  ValueOrThrow(state_->Run(AddSubject(kSecretName)));
  std::future<absl::Status> deletion;
  ValueOrThrow(state_->store().Read([&](Connection& reader) {
    reader.ReadHead();
    deletion = std::async(std::launch::async, [&] { return state_->Run(DeleteFirstSubject); });
    EXPECT_EQ(deletion.wait_for(3500ms), std::future_status::timeout);
  }));
  EXPECT_EQ(deletion.get(), absl::OkStatus());
  EXPECT_FALSE(IsOnDisk(kSecretName));
}

TEST_F(StateTest, AnExternalReaderIsReportedAndTheErasureCompletesAfterIt) {
  ValueOrThrow(state_->Run(AddSubject(kSecretName)));
  {
    const ExternalReader reader(directory_.path());
    EXPECT_TRUE(FailsWith(state_->Run(DeleteFirstSubject), v1::STORAGE_FAILED, "another process"));
    EXPECT_THAT(ListNames(*state_->snapshot()), testing::IsEmpty());
    testing::internal::CaptureStderr();
    Reopen();
    EXPECT_THAT(testing::internal::GetCapturedStderr(), testing::HasSubstr("another process"));
    EXPECT_TRUE(IsOnDisk(kSecretName));
  }
  const auto deadline = std::chrono::steady_clock::now() + 30s;
  while (IsOnDisk(kSecretName) && std::chrono::steady_clock::now() < deadline)
    std::this_thread::sleep_for(20ms);
  EXPECT_FALSE(IsOnDisk(kSecretName));
}

}  // namespace
}  // namespace facespace
