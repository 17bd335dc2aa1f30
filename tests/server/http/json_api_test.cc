// Decoding of HTTP bodies, and routing.

#include "server/http/json_api.h"

#include <gmock/gmock.h>

#include "absl/strings/escaping.h"
#include "core/base/file.h"
#include "core/image/codec.h"
#include "facespace/v1/galleries.pb.h"
#include "proto/api/wire.h"
#include "server/http/json_codec.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr char kFormType[] = "multipart/form-data; boundary=BB12";

template <typename Request = v1::IdentifyRequest>
absl::StatusOr<Request> DecodeBody(const std::string& content_type, const std::string& body) {
  Request request;
  FS_RETURN_IF_ERROR(DecodeJsonApiRequest({content_type, body}, request));
  return request;
}

// Every byte value, and text that resembles a delimiter.
std::string MakeBinaryData() {
  std::string data = "\r\n--BB1\r\n--BB123\r\n\r\n";
  for (int i = 0; i < 3000; ++i) data += static_cast<char>(i * 7);
  return data + "\r\n";
}

std::string MakePart(const std::string& parameters, const std::string& value) {
  return Cat("--BB12\r\nContent-Disposition: form-data; ", parameters, "\r\n\r\n", value, "\r\n");
}

TEST(JsonApi, ReadsEveryValidFormSyntax) {
  const std::string image = MakeBinaryData();
  for (const char* content_type : {kFormType, "multipart/form-data; boundary=BB12; charset=UTF-8",
                                   "Multipart/Form-Data; charset=utf-8; Boundary=\"BB12\""}) {
    for (const char* name : {"name=\"image\"", "name=image; filename=a.jpg; filename*=utf-8''a.jpg",
                             "filename=\"name=x; y\"; name=image"}) {
      for (const char* epilogue : {"", "\r\n", "\r\nan epilogue\r\n"}) {
        SCOPED_TRACE(Cat(content_type, " | ", name, " | ", epilogue));
        const v1::IdentifyRequest request = ValueOrThrow(
            DecodeBody(content_type,
                       Cat("a preamble\r\n", MakePart(name, image), MakePart("name=filter.é", ""),
                           MakePart("name=gallery", "staff"), "--BB12--", epilogue)));
        EXPECT_EQ(request.input().image(), image);
        EXPECT_EQ(request.gallery(), "staff");
        EXPECT_EQ(request.filter().at("é"), "");
      }
    }
  }
  EXPECT_EQ(ValueOrThrow(DecodeBody(kFormType, "--BB12--\r\n")).ByteSizeLong(), 0);
}

TEST(JsonApi, RefusesAFormThatItCannotReadCompletely) {
  const std::string form =
      MakePart("name=gallery", "staff") + MakePart("name=top_k", "12") + "--BB12--";
  for (size_t size = 0; size < form.size(); ++size) {
    EXPECT_TRUE(FailsWith(DecodeBody(kFormType, form.substr(0, size)), v1::INVALID_REQUEST))
        << size;
  }
  EXPECT_TRUE(FailsWith(DecodeBody("multipart/form-data; boundary=other", form),
                        v1::INVALID_REQUEST, "boundary"));
  EXPECT_TRUE(FailsWith(DecodeBody("multipart/form-data", form), v1::INVALID_REQUEST, "boundary"));
  std::string many_parts;
  for (int i = 0; i < 255; ++i) many_parts += MakePart("name=gallery", "staff");
  EXPECT_TRUE(
      FailsWith(DecodeBody(kFormType, many_parts + form), v1::INVALID_REQUEST, "256 parts"));
}

TEST(JsonApi, ReadsEachEncodingOfBytes) {
  const std::string image = MakeBinaryData();
  const std::string base64 = absl::Base64Escape(image);
  std::string wrapped;
  for (size_t i = 0; i < base64.size(); i += 76) wrapped += base64.substr(i, 76) + "\\r\\n";
  const std::string data_url = "data:image/jpeg;base64," + base64;
  for (const std::string& text : {base64, absl::WebSafeBase64Escape(image), wrapped, data_url}) {
    const std::string json = Cat(R"({"input": {"image": ")", text, "\"}}");
    for (const char* content_type : {kJsonType, "application/x-www-form-urlencoded"}) {
      EXPECT_EQ(ValueOrThrow(DecodeBody(content_type, json)).input().image(), image);
      EXPECT_EQ(ValueOrThrow(DecodeBody(content_type, "\xEF\xBB\xBF" + json)).input().image(),
                image);
    }
    EXPECT_EQ(ValueOrThrow(
                  DecodeBody<v1::IdentifyBatch>(kJsonType, Cat(R"({"items": [{}, )", json, "]}")))
                  .items(1)
                  .input()
                  .image(),
              image);
  }
  EXPECT_EQ(ValueOrThrow(DecodeBody(kFormType, MakePart("name=image", data_url) + "--BB12--"))
                .input()
                .image(),
            image);
}

TEST(JsonApi, AnErrorNeverQuotesAnImage) {
  std::string image;
  for (int i = 0; i < 1000; ++i) image += "QUJD";
  for (const std::string& json :
       {Cat(R"({"input": {"image": ")", image, "!\"}}"), Cat(R"({"input": ")", image, "\"}"),
        Cat(R"({"topK": ")", image, "\"}"), Cat("{\"", image, "\": 1}"),
        Cat(R"({"input": {"image": ")", image), Cat(R"({"input": {"image": )", image, "}}"),
        Cat(R"({"input": {"image": ")", image, "\" oops}}"),
        Cat(R"({"input": {"face": ")", image, "\"}}"),
        Cat(R"({"input": {"image": "data:image/png,)", image, "\"}}")}) {
    const absl::Status status = DecodeBody(kJsonType, json).status();
    EXPECT_TRUE(FailsWith(status, v1::INVALID_REQUEST));
    EXPECT_THAT(status.ToString(), testing::Not(testing::HasSubstr("QUJD")));
  }
}

TEST(JsonApi, RefusesARequestWithTooManyElements) {
  std::string json = R"({"items": [{})";
  for (int i = 0; i < 800'000; ++i) json += ",{}";
  EXPECT_TRUE(FailsWith(DecodeBody<v1::IdentifyBatch>(kJsonType, json + "]}"), v1::LIMIT_EXCEEDED,
                        "800000"));
}

TEST(JsonApi, ReadsTheReportedRequests) {
  REQUIRE_DATA("formats/reported/requests");
  const auto read_body = [](const char* name) {
    return ValueOrThrow(ReadFile(GetDataPath("formats/reported/requests") / name, 1 << 20));
  };
  ValueOrThrow(
      DecodeImage(ValueOrThrow(DecodeBody(kJsonType, read_body("data-url.json"))).input().image()));
  ValueOrThrow(DecodeImage(
      ValueOrThrow(DecodeBody(kFormType, read_body("form-dotnet.bin"))).input().image()));
  EXPECT_EQ(ValueOrThrow(
                DecodeBody(Cat(kFormType, "; charset=UTF-8"), read_body("form-gallery-staff.bin")))
                .gallery(),
            "staff");
}

TEST(JsonApi, PrintsWithinItsReservation) {
  v1::Subject subject;
  subject.set_subject(std::string(20'000, '<'));  // Six bytes each in JSON.
  size_t reserved_bytes = 0;
  const std::string json = ValueOrThrow(PrintJson(subject, [&](size_t bytes) {
    reserved_bytes += bytes;
    return absl::OkStatus();
  }));
  EXPECT_EQ(json, ToJson(subject) + "\n");
  EXPECT_GE(reserved_bytes, json.size());
  const auto refuse_large = [](size_t bytes) {
    return bytes > 30'000 ? Error(v1::OVERLOADED, "full") : absl::OkStatus();
  };
  EXPECT_TRUE(FailsWith(PrintJson(subject, refuse_large), v1::OVERLOADED));
}

TEST(RouteTable, MatchesVerbsAndPathParameters) {
  RouteTable routes;
  routes.Add("DELETE", "/faces/{id}", CallRoute{});
  routes.Add("GET", "/faces/count", [] { return HttpResponse{.status = 204}; });
  const auto get_status = [&](const char* verb, const char* path) {
    return std::get<HttpResponse>(routes.Match(verb, path)).status;
  };
  EXPECT_EQ(get_status("GET", "/faces/count"), 204);
  EXPECT_EQ(get_status("HEAD", "/faces/count"), 204);
  EXPECT_EQ(get_status("GET", "/faces/7"), 405);
  EXPECT_EQ(get_status("DELETE", "/faces/"), 404);
  EXPECT_EQ(get_status("DELETE", "/faces/7/8"), 404);
  EXPECT_THAT(std::get<CallMatch>(routes.Match("DELETE", "/faces/7")).path_parameters,
              testing::ElementsAre(testing::FieldsAre("id", "7")));
}

}  // namespace
}  // namespace facespace
