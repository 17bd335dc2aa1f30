// The parts of facespace-camera. tests/python/camera tests the program.

#include <Poco/URI.h>
#include <gmock/gmock.h>

#include <cstdint>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include "client/camera/frame_mailbox.h"
#include "client/camera/motion_detector.h"
#include "client/camera/video_source.h"
#include "proto/errors.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(VideoSource, AnyPasswordSurvivesInTheUserInfoAndInTheQuery) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 500; ++trial) {
    std::string password(1 + random() % 20, ' ');
    for (char& character : password) character = static_cast<char>(1 + random() % 255);
    const auto parse = [&](const char* source) {
      return Poco::URI(ValueOrThrow(ParseVideoSource(source, password)).url);
    };
    const Poco::URI with_user = parse("rtsp://admin@camera:554/a@b");
    std::string user_info;
    Poco::URI::decode(with_user.getUserInfo(), user_info);
    ASSERT_EQ(user_info, "admin:" + password);
    ASSERT_EQ(with_user.getHost(), "camera");
    const Poco::URI::QueryParameters expected{{"pwd", password}, {"channel", "1"}};
    ASSERT_EQ(parse("http://camera/?pwd={password}&channel=1").getQueryParameters(), expected);
  }
}

TEST(VideoSource, RefusesAPasswordThatFitsNowhere) {
  for (const char* source : {"rtsp://camera/a@b", "rtsp://admin:secret@camera/"}) {
    const absl::Status status = ParseVideoSource(source, "secret").status();
    EXPECT_EQ(GetErrorReason(status), v1::INVALID_REQUEST);
    EXPECT_THAT(std::string(status.message()), testing::Not(testing::HasSubstr("secret")));
  }
  EXPECT_FALSE(ParseVideoSource("http://camera/?pwd={password}", "").ok());
}

TEST(VideoSource, TellsTheKindsApart) {
  const auto get_kind = [](const char* source) {
    return ValueOrThrow(ParseVideoSource(source, "")).kind;
  };
  EXPECT_EQ(get_kind("-"), VideoSourceKind::kPipe);
  EXPECT_EQ(get_kind("/dev/video99"), VideoSourceKind::kDevice);
  EXPECT_EQ(get_kind("RTSP://camera/"), VideoSourceKind::kNetwork);
  EXPECT_EQ(get_kind("file:///clip.mp4"), VideoSourceKind::kFile);
  EXPECT_EQ(get_kind("concat:a.mp4"), VideoSourceKind::kFile);
}

constexpr int kSceneSide = 323;

// A scene with sensor noise, and a square of `square_side` pixels that is 40 levels brighter.
bool ShowScene(MotionDetector& detector, int level, int square_side, std::mt19937& random) {
  std::normal_distribution<float> noise(0, 4);
  const int left = random() % (kSceneSide - 40);
  const int top = random() % (kSceneSide - 40);
  std::vector<uint8_t> pixels;
  for (int y = 0; y < kSceneSide; ++y) {
    for (int x = 0; x < kSceneSide; ++x) {
      const bool is_inside =
          x >= left && x < left + square_side && y >= top && y < top + square_side;
      pixels.push_back(static_cast<uint8_t>(level + (is_inside ? 40 : 0) + noise(random)));
    }
  }
  return detector.DetectChange({pixels.data(), kSceneSide, kSceneSide, kSceneSide});
}

TEST(MotionDetector, IgnoresNoiseAndFindsASmallObjectAnywhere) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 10; ++trial) {
    MotionDetector detector(8);
    EXPECT_TRUE(ShowScene(detector, 100, 0, random));
    EXPECT_FALSE(ShowScene(detector, 100, 0, random));
    EXPECT_TRUE(ShowScene(detector, 100, 16, random));
  }
}

TEST(MotionDetector, AddsUpASlowChange) {
  std::mt19937 random(1);
  MotionDetector detector(8);
  int change_count = 0;
  for (int level = 100; level <= 140; ++level) {
    change_count += static_cast<int>(ShowScene(detector, level, 0, random));
  }
  EXPECT_THAT(change_count, testing::AllOf(testing::Ge(5), testing::Le(12)));
}

TEST(FrameMailbox, KeepsTheNewestLiveFrameAndTheChangeOfADroppedOne) {
  FrameMailbox mailbox;
  mailbox.Put({.picture = nullptr, .index = 1, .has_changed = true}, {});
  mailbox.Put({.picture = nullptr, .index = 2, .has_changed = false}, {});
  const FrameMailbox::Contents contents = mailbox.Take({});
  EXPECT_EQ(contents.frame->index, 2);
  EXPECT_TRUE(contents.frame->has_changed);
}

TEST(FrameMailbox, DropsNoRecordedFrame) {
  constexpr int kFrameCount = 1000;
  FrameMailbox mailbox;
  const std::jthread producer([&](const std::stop_token& stop) {
    for (int i = 0; i < kFrameCount; ++i) mailbox.Put({nullptr, i, i / 25.0}, stop);
    mailbox.Close(absl::OkStatus());
  });
  for (int i = 0; i < kFrameCount; ++i) {
    const FrameMailbox::Contents contents = mailbox.Take({});
    ASSERT_TRUE(contents.frame);
    ASSERT_EQ(contents.frame->index, i);
  }
}

}  // namespace
}  // namespace facespace
