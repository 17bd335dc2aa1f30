// Colour crops, raw colour pixels, boxes and `min_face_size`, through the server.

#include <gmock/gmock.h>

#include <string>
#include <vector>

#include "core/base/file.h"
#include "core/image/transform.h"
#include "proto/limits.h"
#include "tests/core/locate/scenes.h"
#include "tests/service/test_server.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

TEST(ColourCrops, AreStoredReturnedAndEqualForFilesAndPixels) {
  const TestServer server("");
  const Client& client = server.client();
  const std::string file = EncodeTintedPng(RenderStudioFace(1).image);
  const v1::EnrollResponse enrolled = ValueOrThrow(client.Enroll(MakeEnrollRequest("one", file)));
  v1::GetFaceRequest get_face;
  get_face.set_subject("one");
  get_face.set_face_id(enrolled.face_id());
  const std::string stored_crop = ValueOrThrow(client.GetFace(get_face)).crop();
  EXPECT_FALSE(ValueOrThrow(ParseCrop(stored_crop)).chroma.empty());

  const std::vector<uint8_t> rgb = GetRgbPixels(ValueOrThrow(ParseCrop(file)));
  v1::ExplainRequest explain;
  v1::Pixels& pixels = *explain.mutable_input()->mutable_pixels();
  pixels.set_width(200);
  pixels.set_height(240);
  pixels.set_data(rgb.data(), rgb.size());
  EXPECT_TRUE(FailsWith(client.Explain(explain), v1::INVALID_REQUEST, "need 48000"));
  pixels.set_format(v1::PIXEL_FORMAT_RGB);
  const v1::ExplainResponse explained = ValueOrThrow(client.Explain(explain));
  EXPECT_TRUE(explained.crop() == stored_crop && explained.nearest_crop() == stored_crop);

  v1::PreviewRequest preview;
  preview.mutable_input()->set_image(file);
  EXPECT_TRUE(GetRgbPixels(
                  ValueOrThrow(ParseCrop(ValueOrThrow(client.Preview(preview)).picture()))) == rgb);
}

TEST(ReportedBox, GivesExplainTheSameVerdictAndScoreAsIdentify) {
  REQUIRE_DATA("lfw");
  const TestServer server("");
  const auto read_photo = [](int number) {
    return ValueOrThrow(ReadFile(
        GetDataPath(Cat("lfw/Arnold_Schwarzenegger/Arnold_Schwarzenegger_000", number, ".jpg")),
        kMaxImageBytes));
  };
  v1::EnrollRequest enroll = MakeEnrollRequest("one", read_photo(4));
  enroll.mutable_input()->set_face(v1::FACE_CHOICE_CENTRAL);
  ValueOrThrow(server.client().Enroll(enroll));
  const v1::IdentifyRequest identify = MakeIdentifyRequest(read_photo(4), 5);
  const v1::IdentifyResponse identified = ValueOrThrow(server.client().Identify(identify));
  ASSERT_GE(identified.faces_size(), 2);
  for (const v1::IdentifiedFace& face : identified.faces()) {
    v1::ExplainRequest explain;
    *explain.mutable_input() = identify.input();
    *explain.mutable_input()->mutable_box() = face.box();
    const v1::IdentifiedFace explained = ValueOrThrow(server.client().Explain(explain)).face();
    EXPECT_EQ(explained.verdict(), face.verdict());
    ASSERT_EQ(explained.candidates_size(), face.candidates_size());
    if (face.candidates().empty()) continue;
    EXPECT_NEAR(explained.candidates(0).score(), face.candidates(0).score(), 1e-5);
  }
}

TEST(MinFaceSize, ComesFromTheRequestOrElseTheServer) {
  GreyImage frame = MakeBlankImage({1500, 1500}, 120);
  Paste(RenderStudioFace(4, {40, 48}).image, 700, 500, frame);
  TestServer server("", {"--min-face-size", "20"});
  v1::DetectRequest request;
  request.mutable_input()->set_image(EncodePng(frame));
  EXPECT_EQ(ValueOrThrow(server.client().Detect(request)).faces_size(), 1);
  request.mutable_input()->set_min_face_size(80);
  EXPECT_EQ(ValueOrThrow(server.client().Detect(request)).faces_size(), 0);
  const std::string path = server.Save("frame.png", request.input().image());
  const ProcessResult refused = server.Cli({"detect", "--min-face-size", "8", path});
  EXPECT_THAT(refused.out + refused.err, testing::HasSubstr("at least 16"));
}

}  // namespace
}  // namespace facespace
