// Ordinary photos and the stock model, through a server that was given no flags.

#include <gmock/gmock.h>
#include <sys/resource.h>

#include "core/base/file.h"
#include "core/image/codec.h"
#include "core/image/transform.h"
#include "proto/limits.h"
#include "tests/core/locate/scenes.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"
#include "tests/support/usage.h"

namespace facespace {
namespace {

std::string ReadPhoto(const std::filesystem::path& file) {
  return ValueOrThrow(ReadFile(file, kMaxImageBytes));
}

std::vector<std::filesystem::path> ListFiles(std::string_view directory) {
  return {std::filesystem::directory_iterator(GetDataPath(directory)), {}};
}

// Rendered people from left to right, each smaller than the one before.
std::string MakeGroupPng(const std::vector<int>& people) {
  GreyImage group = MakeBlankImage({200 * static_cast<int>(people.size()), 240}, 128);
  for (int index = 0; const int person : people) {
    const Size size{184 - 30 * index, 224 - 36 * index};
    Paste(RenderStudioFace(person, size).image, 200 * index++, 0, group);
  }
  return EncodePng(group);
}

TEST(Photos, EveryFormatOfOnePortraitMatchesIt) {
  REQUIRE_DATA("formats");
  const TestServer server("");
  ValueOrThrow(server.client().Enroll(
      MakeEnrollRequest("portrait", ReadPhoto(GetDataPath("formats/same-face/reference.png")))));
  for (const auto& file : ListFiles("formats/same-face")) {
    const auto response =
        ValueOrThrow(server.client().Identify(MakeIdentifyRequest(ReadPhoto(file))));
    ASSERT_EQ(response.faces_size(), 1) << file;
    EXPECT_EQ(response.faces(0).subject(), "portrait") << file;
  }
  for (const auto& file : ListFiles("formats/no-face")) {
    EXPECT_EQ(
        ValueOrThrow(server.client().Identify(MakeIdentifyRequest(ReadPhoto(file)))).faces_size(),
        0)
        << file;
    EXPECT_TRUE(FailsWith(server.client().Enroll(MakeEnrollRequest("blank", ReadPhoto(file))),
                          v1::NO_FACE));
  }
}

TEST(Photos, MatchesReportedEncodingsAndRejectsCameraRaw) {
  REQUIRE_DATA("formats/reported");
  const TestServer server("");
  ValueOrThrow(server.client().Enroll(
      MakeEnrollRequest("portrait", ReadPhoto(GetDataPath("formats/same-face/reference.png")))));
  const auto identify = [&](std::string_view name) {
    return server.client().Identify(
        MakeIdentifyRequest(ReadPhoto(GetDataPath("formats/reported") / name)));
  };
  for (const char* name : {"heic-500x500.heic", "ios18-layout.heic", "no-end-marker.jpg",
                           "no-end-marker-progressive.jpg", "portrait.avif", "rle8.bmp",
                           "turned-45.jpg", "turned-90.jpg"}) {
    const auto response = ValueOrThrow(identify(Cat("match/", name)));
    ASSERT_EQ(response.faces_size(), 1) << name;
    EXPECT_EQ(response.faces(0).subject(), "portrait") << name;
  }
  const auto group = ValueOrThrow(identify("match/group-12mp-faces-80px.jpg"));
  EXPECT_EQ(group.faces_size(), 12);
  // One photo names a subject once, so each copy of the portrait is identified by its box.
  for (const v1::IdentifiedFace& face : group.faces()) {
    v1::IdentifyRequest request = MakeIdentifyRequest(
        ReadPhoto(GetDataPath("formats/reported/match/group-12mp-faces-80px.jpg")));
    *request.mutable_input()->mutable_box() = face.box();
    EXPECT_EQ(ValueOrThrow(server.client().Identify(request)).faces(0).subject(), "portrait");
  }
  EXPECT_EQ(ValueOrThrow(identify("cartoon.png")).faces_size(), 0);
  EXPECT_TRUE(
      FailsWith(identify("refuse/raw-layout.nef"), v1::IMAGE_FORMAT_UNSUPPORTED, "camera raw"));
  EXPECT_EQ(ValueOrThrow(identify("png-119mp.png")).faces_size(), 0);
}

TEST(Photos, CommandLoadsCodecsButNeitherOpenCvNorBlas) {
  const std::string libraries = RunProgram({"/usr/bin/ldd", GetProgramPath("facespace")}).out;
  EXPECT_THAT(libraries, testing::HasSubstr("libjpeg"));
  EXPECT_THAT(libraries, testing::Not(testing::ContainsRegex("opencv|blas|lapack|avcodec")));
}

TEST(Photos, RejectsInvalidFilesWithinOneGigabyteOfAddressSpace) {
  REQUIRE_DATA("formats");
#ifdef FACESPACE_SANITIZED
  GTEST_SKIP() << "the sanitizers reserve terabytes";
#endif
  // Each thread reserves address space, so the server gets no more cores than a small container
  // has.
  const ScopedCpuAffinity cores(0, 2);
  TestServer server("");
  const rlimit cap{1'000'000'000, 1'000'000'000};
  ASSERT_EQ(prlimit(server.process().pid(), RLIMIT_AS, &cap, nullptr), 0);
  for (const auto& file : ListFiles("formats/refuse")) {
    const absl::Status status =
        server.client().Identify(MakeIdentifyRequest(ReadPhoto(file))).status();
    EXPECT_THAT(v1::ErrorReason_Name(GetErrorReason(status)), testing::StartsWith("IMAGE_"))
        << file;
    EXPECT_THAT(Cat(status.message()), testing::Not(testing::HasSubstr("memory"))) << file;
  }
  const std::string photo = ReadPhoto(GetDataPath("formats/same-face/phone-12-megapixel.jpg"));
  EXPECT_EQ(ValueOrThrow(server.client().Identify(MakeIdentifyRequest(photo))).faces_size(), 1);
}

TEST(Photos, IdentifiesEveryFaceInAGroupButEnrollsOnlyAChosenOne) {
  const TestServer server("");
  const std::string group = server.Save("group.png", MakeGroupPng({1, 2, 3}));
  const ProcessResult refused = server.Cli({"--json", "enroll", "Ada", group});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.out, testing::HasSubstr("SEVERAL_FACES"));
  EXPECT_EQ(server.Cli({"enroll", "--face", "largest", "Ada", group}).exit_code, 0);
  EXPECT_EQ(server.Cli({"enroll", "--face", "central", "Bo", group}).exit_code, 0);

  const auto response =
      ValueOrThrow(server.client().Identify(MakeIdentifyRequest(ReadPhoto(group))));
  ASSERT_EQ(response.faces_size(), 3);
  for (int i = 0; i < 3; ++i) EXPECT_EQ(response.faces(i).box().x() / 200, i);
  EXPECT_EQ(response.faces(0).subject(), "Ada");
  EXPECT_EQ(response.faces(1).subject(), "Bo");
  EXPECT_EQ(response.faces(2).verdict(), v1::VERDICT_UNKNOWN);

  const std::string annotated_path = server.directory() / "annotated.png";
  EXPECT_EQ(server.Cli({"identify", "--annotate", annotated_path, group}).exit_code, 0);
  const GreyImage drawn = ValueOrThrow(DecodeImage(ReadPhoto(annotated_path)));
  EXPECT_EQ(drawn.width, 600);
  EXPECT_NE(drawn.pixels, ValueOrThrow(DecodeImage(ReadPhoto(group))).pixels);
}

}  // namespace
}  // namespace facespace
