#include "client/cli/http_client.h"

#include <curl/curl.h>
#include <dlfcn.h>

#include <utility>

#include "proto/errors.h"
#include "proto/limits.h"

namespace facespace {
namespace {

constexpr char kCurlLibrary[] = "libcurl.so.4";

// libcurl's write callback. Returning less than `size` aborts the transfer.
size_t AppendToReplyBody(char* data, size_t /*one*/, size_t size, void* destination) {
  std::string& body = *static_cast<std::string*>(destination);
  if (body.size() + size > kMaxMessageBytes) return 0;
  body.append(data, size);
  return size;
}

}  // namespace

struct HttpClient::Impl {
  explicit Impl(void* loaded_library) : library(loaded_library) {}
  ~Impl() {
    easy_cleanup(handle);
    slist_free_all(headers);
  }

  void* const library;  // Never unloaded.

#define FS_LOAD_SYMBOL(name) reinterpret_cast<decltype(&(name))>(dlsym(library, #name))
  decltype(&curl_easy_init) easy_init = FS_LOAD_SYMBOL(curl_easy_init);
  decltype(&curl_easy_setopt) easy_setopt = FS_LOAD_SYMBOL(curl_easy_setopt);
  decltype(&curl_easy_perform) easy_perform = FS_LOAD_SYMBOL(curl_easy_perform);
  decltype(&curl_easy_getinfo) easy_getinfo = FS_LOAD_SYMBOL(curl_easy_getinfo);
  decltype(&curl_easy_strerror) easy_strerror = FS_LOAD_SYMBOL(curl_easy_strerror);
  decltype(&curl_easy_cleanup) easy_cleanup = FS_LOAD_SYMBOL(curl_easy_cleanup);
  decltype(&curl_slist_append) slist_append = FS_LOAD_SYMBOL(curl_slist_append);
  decltype(&curl_slist_free_all) slist_free_all = FS_LOAD_SYMBOL(curl_slist_free_all);
#undef FS_LOAD_SYMBOL

  CURL* const handle = easy_init();
  curl_slist* headers = nullptr;
};

HttpClient::HttpClient(std::unique_ptr<Impl> impl) : impl_(std::move(impl)) {}
HttpClient::HttpClient(HttpClient&& other) noexcept = default;
HttpClient::~HttpClient() = default;

absl::StatusOr<HttpClient> HttpClient::Create(const std::string& header,
                                              std::chrono::milliseconds timeout) {
  void* const library = dlopen(kCurlLibrary, RTLD_NOW);
  if (library == nullptr) {
    return Error(v1::FILE_NOT_FOUND, "this command needs libcurl: ", dlerror());
  }
  auto curl = std::make_unique<Impl>(library);
  curl->headers = curl->slist_append(nullptr, header.c_str());
  if (curl->handle == nullptr || curl->headers == nullptr) {
    return absl::InternalError("libcurl cannot be initialised");
  }
  curl->easy_setopt(curl->handle, CURLOPT_HTTPHEADER, curl->headers);
  curl->easy_setopt(curl->handle, CURLOPT_PROTOCOLS_STR, "http,https");
  curl->easy_setopt(curl->handle, CURLOPT_TIMEOUT_MS, static_cast<long>(timeout.count()));
  curl->easy_setopt(curl->handle, CURLOPT_WRITEFUNCTION, AppendToReplyBody);
  return HttpClient(std::move(curl));
}

absl::StatusOr<HttpReply> HttpClient::Get(const std::string& url) {
  const Impl& curl = *impl_;
  HttpReply reply;
  curl.easy_setopt(curl.handle, CURLOPT_URL, url.c_str());
  curl.easy_setopt(curl.handle, CURLOPT_WRITEDATA, &reply.body);
  const CURLcode result = curl.easy_perform(curl.handle);
  if (result == CURLE_WRITE_ERROR) {
    return Error(v1::LIMIT_EXCEEDED, url, " is larger than ", kMaxMessageBytes >> 20, " MiB");
  }
  if (result != CURLE_OK) {
    return Error(v1::SERVER_UNAVAILABLE, "cannot fetch ", url, ": ", curl.easy_strerror(result));
  }
  curl.easy_getinfo(curl.handle, CURLINFO_RESPONSE_CODE, &reply.status);
  return reply;
}

}  // namespace facespace
