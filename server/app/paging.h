// Pagination of lists that are ordered by id. A page token is the id of the page's first item.

#ifndef FACESPACE_SERVER_APP_PAGING_H_
#define FACESPACE_SERVER_APP_PAGING_H_

#include <algorithm>
#include <cstdint>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/numbers.h"
#include "proto/errors.h"
#include "server/app/limits.h"

namespace facespace {

struct Page {
  // Returns whether the item `id` fits on the page. If not, sets the response's next page token.
  // `item_bytes` may be omitted if kMaxPageSize such items stay below kMaxPageBytes.
  template <typename Response>
  bool TryAdd(int64_t id, Response& response, size_t item_bytes = 0) {
    used_bytes += item_bytes;
    if (remaining_items-- > 0 && used_bytes <= kMaxPageBytes) return true;
    response.set_next_page_token(std::to_string(id));
    return false;
  }

  int64_t first_id = 0;
  int remaining_items = kDefaultPageSize;
  size_t used_bytes = 0;
};

inline absl::StatusOr<int64_t> ReadPageToken(const std::string& token) {
  if (int64_t first_id = 0; token.empty() || absl::SimpleAtoi(token, &first_id)) return first_id;
  return Error(v1::INVALID_REQUEST, "page_token must be the next_page_token of an earlier page");
}

template <typename Request>
absl::StatusOr<int> ReadPageSize(const Request& request) {
  if (request.page_size() < 0) return Error(v1::INVALID_REQUEST, "page_size must not be negative");
  return request.page_size() > 0 ? std::min(request.page_size(), kMaxPageSize) : kDefaultPageSize;
}

template <typename Request>
absl::StatusOr<Page> ReadPage(const Request& request) {
  Page page;
  FS_ASSIGN_OR_RETURN(page.remaining_items, ReadPageSize(request));
  FS_ASSIGN_OR_RETURN(page.first_id, ReadPageToken(request.page_token()));
  return page;
}

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_PAGING_H_
