#include "server/notify/webhook_client.h"

#include <curl/curl.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <cstdlib>
#include <ctime>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "proto/errors.h"

namespace facespace::notify {
namespace {

constexpr int kSigningKeyBytes = 32;
constexpr long kRequestTimeoutSeconds = 10;

size_t DiscardBody(char* /*data*/, size_t size, size_t count, void* /*context*/) {
  return size * count;
}

// libcurl calls this at least once a second.
int AbortIfStopped(void* stop, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  return static_cast<const std::stop_token*>(stop)->stop_requested() ? 1 : 0;
}

}  // namespace

absl::StatusOr<std::string> GenerateSigningKey() {
  std::string key(kSigningKeyBytes, '\0');
  if (RAND_bytes(reinterpret_cast<unsigned char*>(key.data()), kSigningKeyBytes) == 1) return key;
  return Error(v1::STORAGE_FAILED, "the system has no random numbers for a secret");
}

std::string FormatWebhookSecret(std::string_view signing_key) {
  return "whsec_" + absl::Base64Escape(ToAbsl(signing_key));
}

std::string ComputeWebhookSignature(std::string_view signing_key, std::string_view message_id,
                                    int64_t timestamp, std::string_view body) {
  const std::string content = Cat(message_id, ".", timestamp, ".", body);
  std::string mac(SHA256_DIGEST_LENGTH, '\0');
  HMAC(EVP_sha256(), signing_key.data(), static_cast<int>(signing_key.size()),
       reinterpret_cast<const unsigned char*>(content.data()), content.size(),
       reinterpret_cast<unsigned char*>(mac.data()), nullptr);
  return "v1," + absl::Base64Escape(mac);
}

WebhookClient::WebhookClient(const std::string& url, std::string signing_key)
    : signing_key_(std::move(signing_key)), curl_(nullptr, curl_easy_cleanup) {
  [[maybe_unused]] static const CURLcode kInitialized = curl_global_init(CURL_GLOBAL_DEFAULT);
  curl_.reset(curl_easy_init());
  CURL* const curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "facespace/" FACESPACE_VERSION);
  curl_easy_setopt(curl, CURLOPT_TIMEOUT, kRequestTimeoutSeconds);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, DiscardBody);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, AbortIfStopped);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  // As for PostgreSQL and MQTT. Only the curl command reads this variable by itself.
  if (const char* const ca_file = std::getenv("SSL_CERT_FILE");
      ca_file != nullptr && *ca_file != 0) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
  }
}

absl::Status WebhookClient::Post(std::string_view message_id, const std::string& json,
                                 const std::stop_token& stop) {
  const int64_t timestamp = std::time(nullptr);
  curl_slist* headers = nullptr;
  const absl::Cleanup free_headers = [&] { curl_slist_free_all(headers); };
  for (const std::string& header :
       {std::string("Content-Type: application/json"), Cat("webhook-id: ", message_id),
        Cat("webhook-timestamp: ", timestamp),
        "webhook-signature: " +
            ComputeWebhookSignature(signing_key_, message_id, timestamp, json)}) {
    headers = curl_slist_append(headers, header.c_str());
  }
  CURL* const curl = curl_.get();
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, headers);
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, json.c_str());
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &stop);
  if (const CURLcode code = curl_easy_perform(curl); code != CURLE_OK) {
    return Error(v1::SERVER_UNAVAILABLE, curl_easy_strerror(code));
  }
  long status = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  if (status / 100 == 2) return absl::OkStatus();
  return Error(v1::SERVER_UNAVAILABLE, "the receiver answered with HTTP status ", status);
}

}  // namespace facespace::notify
