#include "client/cli/compreface_source.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>
#include <unordered_set>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "proto/errors.h"

namespace facespace {
namespace {

constexpr int kPicturesPerPage = 1000;
constexpr int kMaxFetchAttempts = 4;
constexpr std::chrono::milliseconds kFirstFetchRetryDelay(200);  // Doubles with each attempt.

bool IsTransientHttpStatus(long status) {
  return status == 429 || (status >= 502 && status <= 504);
}

absl::Status ConvertHttpError(const std::string& url, const HttpReply& reply) {
  constexpr int kUnknownKeyCode = 10;
  constexpr size_t kMaxQuotedBytes = 300;
  nlohmann::json error = nlohmann::json::parse(reply.body, nullptr, /*allow_exceptions=*/false);
  if (!error.is_object()) error = nlohmann::json::object();
  // CompreFace's message for an unknown key quotes the key.
  if (error["code"] == kUnknownKeyCode || reply.status == 401 || reply.status == 403) {
    return Error(v1::KEY_INVALID, url, " refused COMPREFACE_API_KEY with HTTP ", reply.status,
                 "; it must be the key of a recognition service");
  }
  const auto* const message = error["message"].get_ptr<const std::string*>();
  return Error(IsTransientHttpStatus(reply.status) ? v1::SERVER_UNAVAILABLE : v1::DATA_INVALID, url,
               " answered HTTP ", reply.status,
               message != nullptr ? ": " + message->substr(0, kMaxQuotedBytes) : "");
}

absl::Status MakeUnexpectedReplyError(const std::string& url) {
  return Error(v1::DATA_INVALID, url, " did not answer with the JSON of CompreFace's API");
}

// The id becomes part of a URL.
bool IsValidImageId(const std::string& image_id) {
  return !image_id.empty() &&
         std::ranges::all_of(image_id, [](char c) { return absl::ascii_isalnum(c) || c == '-'; });
}

}  // namespace

absl::StatusOr<CompreFaceSource> CompreFaceSource::Open(const std::string& url,
                                                        const std::string& api_key,
                                                        std::chrono::milliseconds timeout) {
  // The URL is printed and stored with each face, so it must hold no password.
  if (!(url.starts_with("http://") || url.starts_with("https://")) ||
      url.find_first_of("@?#") != std::string::npos) {
    return Error(v1::INVALID_REQUEST,
                 "URL must be like http://HOST:8000, without a user, a password or a query");
  }
  FS_ASSIGN_OR_RETURN(HttpClient http, HttpClient::Create("x-api-key: " + api_key, timeout));
  const absl::string_view base = absl::StripSuffix(absl::StripSuffix(url, "/"), "/api/v1");
  return CompreFaceSource(std::move(http), Cat(base, "/api/v1/recognition"));
}

absl::StatusOr<std::string> CompreFaceSource::FetchBody(const std::string& url) {
  for (int attempt = 1;; ++attempt) {
    absl::StatusOr<HttpReply> reply = http_.Get(url);
    if (reply.ok() && reply->status == 200) return std::move(reply->body);
    absl::Status error = reply.ok() ? ConvertHttpError(url, *reply) : reply.status();
    if (!absl::IsUnavailable(error) || attempt == kMaxFetchAttempts) return error;
    std::this_thread::sleep_for(kFirstFetchRetryDelay * (1 << (attempt - 1)));
  }
}

absl::StatusOr<std::vector<std::string>> CompreFaceSource::ListSubjects() {
  const std::string url = api_url_ + "/subjects";
  FS_ASSIGN_OR_RETURN(const std::string body, FetchBody(url));
  try {
    return nlohmann::json::parse(body).at("subjects").get<std::vector<std::string>>();
  } catch (const nlohmann::json::exception&) {
    return MakeUnexpectedReplyError(url);
  }
}

absl::StatusOr<std::vector<CompreFacePicture>> CompreFaceSource::ListPictures(
    const Progress& progress) {
  std::vector<CompreFacePicture> pictures;
  std::unordered_set<std::string> image_ids;
  for (int page_number = 0;; ++page_number) {
    const std::string url = Cat(api_url_, "/faces?page=", page_number, "&size=", kPicturesPerPage);
    FS_ASSIGN_OR_RETURN(const std::string body, FetchBody(url));
    const size_t previous_count = pictures.size();
    size_t total_count = 0;
    try {
      const nlohmann::json page = nlohmann::json::parse(body);
      page.at("total_elements").get_to(total_count);
      for (const nlohmann::json& face : page.at("faces")) {
        const std::string image_id = face.at("image_id");
        if (!IsValidImageId(image_id)) return MakeUnexpectedReplyError(url);
        if (!image_ids.insert(image_id).second) continue;
        pictures.push_back(
            {image_id, face.at("subject"), Cat(api_url_, "/faces/", image_id, "/img")});
      }
    } catch (const nlohmann::json::exception&) {
      return MakeUnexpectedReplyError(url);
    }
    if (pictures.size() == total_count) return pictures;
    if (pictures.size() == previous_count || pictures.size() > total_count) {
      return Error(v1::DATA_INVALID, "CompreFace counts ", total_count, " pictures but listed ",
                   pictures.size(), ", so its collection is changing; run the command again");
    }
    progress("listing", pictures.size(), total_count);
  }
}

absl::StatusOr<std::string> CompreFaceSource::DownloadPicture(const CompreFacePicture& picture) {
  FS_ASSIGN_OR_RETURN(std::string image, FetchBody(picture.url));
  if (!image.empty()) return image;
  return Error(v1::IMAGE_EMPTY,
               "CompreFace kept no picture of this face, as when save_images_to_db is false");
}

}  // namespace facespace
