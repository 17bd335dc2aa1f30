#include "core/tools/download/download.h"

#include <curl/curl.h>

#include <memory>

#include "proto/errors.h"

namespace facespace {
namespace {

constexpr int kMaxAttemptCount = 4;

struct Transfer {
  size_t expected_size;
  const Progress& progress;
  std::string bytes{};
};

size_t AppendData(char* data, size_t /*unit*/, size_t size, void* context) {
  Transfer& transfer = *static_cast<Transfer*>(context);
  if (transfer.bytes.size() + size > transfer.expected_size) return 0;
  transfer.bytes.append(data, size);
  if (transfer.progress) {
    transfer.progress("Downloading (KiB)", transfer.bytes.size() >> 10,
                      transfer.expected_size >> 10);
  }
  return size;
}

}  // namespace

absl::StatusOr<std::string> Download(const std::string& url, size_t expected_size,
                                     std::chrono::seconds stall_timeout, const Progress& progress) {
  Transfer transfer{expected_size, progress};
  transfer.bytes.reserve(expected_size);
  char message[CURL_ERROR_SIZE] = "";
  const std::unique_ptr<CURL, void (*)(CURL*)> handle(curl_easy_init(), curl_easy_cleanup);
  const auto set_option = [&](CURLoption option, auto value) {
    curl_easy_setopt(handle.get(), option, value);
  };
  set_option(CURLOPT_URL, url.c_str());
  set_option(CURLOPT_PROTOCOLS_STR, "http,https");
  set_option(CURLOPT_FOLLOWLOCATION, 1L);
  set_option(CURLOPT_MAXREDIRS, 10L);
  set_option(CURLOPT_FAILONERROR, 1L);
  set_option(CURLOPT_CONNECTTIMEOUT, stall_timeout.count());
  set_option(CURLOPT_LOW_SPEED_LIMIT, 1024L);
  set_option(CURLOPT_LOW_SPEED_TIME, stall_timeout.count());
  set_option(CURLOPT_WRITEFUNCTION, &AppendData);
  set_option(CURLOPT_WRITEDATA, &transfer);
  set_option(CURLOPT_ERRORBUFFER, &message[0]);
  for (int attempt = 1;; ++attempt) {
    const size_t resumed_size = transfer.bytes.size();
    set_option(CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(resumed_size));
    const CURLcode code = curl_easy_perform(handle.get());
    if (code == CURLE_OK) return std::move(transfer.bytes);
    if (code == CURLE_WRITE_ERROR) {
      return Error(v1::MODEL_INVALID, "it is not the published file: it exceeds ", expected_size,
                   " bytes");
    }
    if (code == CURLE_RANGE_ERROR) {  // The server cannot resume.
      transfer.bytes.clear();
    } else if (attempt >= kMaxAttemptCount || transfer.bytes.size() == resumed_size) {
      long http_status = 0;
      curl_easy_getinfo(handle.get(), CURLINFO_RESPONSE_CODE, &http_status);
      return Error(http_status == 404 ? v1::FILE_NOT_FOUND : v1::SERVER_UNAVAILABLE,
                   "the download failed after ", transfer.bytes.size(), " of ", expected_size,
                   " bytes: ", *message != 0 ? message : curl_easy_strerror(code));
    }
  }
}

}  // namespace facespace
