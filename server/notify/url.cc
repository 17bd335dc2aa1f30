#include "server/notify/url.h"

#include <curl/curl.h>

#include <algorithm>
#include <memory>

#include "absl/strings/ascii.h"
#include "absl/strings/strip.h"
#include "proto/errors.h"

namespace facespace::notify {
namespace {

constexpr int kMqttPort = 1883;
constexpr int kMqttTlsPort = 8883;
constexpr size_t kMaxPrefixBytes = 64;

class ParsedUrl {
 public:
  explicit ParsedUrl(const std::string& text)
      : code_(text.contains('\0') ? CURLUE_MALFORMED_INPUT
                                  : curl_url_set(url_.get(), CURLUPART_URL, text.c_str(),
                                                 CURLU_NON_SUPPORT_SCHEME)) {}

  // Empty if the URL is valid.
  std::string GetError() const { return code_ == CURLUE_OK ? "" : curl_url_strerror(code_); }

  // Empty if the part is absent.
  std::string GetPart(CURLUPart part, unsigned flags = CURLU_URLDECODE) const {
    char* text = nullptr;
    curl_url_get(url_.get(), part, &text, flags);
    const std::unique_ptr<char, decltype(&curl_free)> owner(text, curl_free);
    return text != nullptr ? text : "";
  }

  void RemovePart(CURLUPart part) { curl_url_set(url_.get(), part, nullptr, 0); }

 private:
  std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> url_{curl_url(), curl_url_cleanup};
  CURLUcode code_;
};

// Home Assistant allows only these characters in an id.
bool IsValidPrefix(const std::string& prefix) {
  return !prefix.empty() && prefix.size() <= kMaxPrefixBytes &&
         std::ranges::all_of(prefix, [](char character) {
           return absl::ascii_isalnum(character) || character == '_' || character == '-';
         });
}

}  // namespace

absl::Status ValidateWebhookUrl(const std::string& url) {
  const ParsedUrl parsed(url);
  const std::string error = parsed.GetError();
  const std::string scheme = parsed.GetPart(CURLUPART_SCHEME);
  if (error.empty() && (scheme == "http" || scheme == "https")) return absl::OkStatus();
  return Error(v1::INVALID_REQUEST, "url must be an http:// or https:// URL",
               error.empty() ? "" : ": ", error);
}

std::string RemoveUrlPassword(const std::string& url) {
  ParsedUrl parsed(url);
  parsed.RemovePart(CURLUPART_PASSWORD);
  return parsed.GetPart(CURLUPART_URL, /*flags=*/0);
}

absl::StatusOr<MqttAddress> ParseMqttUrl(const std::string& url) {
  const ParsedUrl parsed(url);
  const std::string scheme = parsed.GetPart(CURLUPART_SCHEME);
  const std::string query = parsed.GetPart(CURLUPART_QUERY);
  absl::string_view discovery_prefix = query;
  if (!parsed.GetError().empty() || (scheme != "mqtt" && scheme != "mqtts") ||
      !parsed.GetPart(CURLUPART_FRAGMENT).empty() ||
      !(query.empty() || absl::ConsumePrefix(&discovery_prefix, "discovery="))) {
    return Error(
        v1::INVALID_REQUEST,
        "--mqtt must be a URL such as mqtt://USER:PASSWORD@HOST:PORT or mqtts://HOST, with "
        "special characters percent-encoded");
  }
  const std::string host = parsed.GetPart(CURLUPART_HOST, /*flags=*/0);
  const std::string port = parsed.GetPart(CURLUPART_PORT);
  const std::string path = parsed.GetPart(CURLUPART_PATH);
  const bool uses_tls = scheme == "mqtts";
  MqttAddress address{
      .host = std::string(absl::StripSuffix(absl::StripPrefix(host, "["), "]")),
      .port = port.empty() ? (uses_tls ? kMqttTlsPort : kMqttPort) : std::stoi(port),
      .uses_tls = uses_tls,
      .user = parsed.GetPart(CURLUPART_USER),
      .password = parsed.GetPart(CURLUPART_PASSWORD),
      .topic_prefix = path.size() > 1 ? path.substr(1) : "facespace",
      .discovery_prefix = query.empty() ? "homeassistant" : std::string(discovery_prefix)};
  if (IsValidPrefix(address.topic_prefix) && IsValidPrefix(address.discovery_prefix))
    return address;
  return Error(v1::INVALID_REQUEST, "a topic prefix in --mqtt may have up to ", kMaxPrefixBytes,
               " ASCII letters, digits, hyphens and underscores");
}

}  // namespace facespace::notify
