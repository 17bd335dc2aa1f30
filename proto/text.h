// String concatenation. Debian builds Abseil with its own string_view type, so absl::StrCat does
// not accept std::string_view.

#ifndef FACESPACE_PROTO_TEXT_H_
#define FACESPACE_PROTO_TEXT_H_

#include <string>
#include <string_view>
#include <type_traits>

#include "absl/strings/str_cat.h"

namespace facespace {

inline absl::string_view ToAbsl(std::string_view text) { return {text.data(), text.size()}; }
inline std::string_view FromAbsl(absl::string_view text) { return {text.data(), text.size()}; }

// Concatenates `parts`, which are strings of any type or numbers.
template <typename... Parts>
std::string Cat(const Parts&... parts) {
  const auto piece = []<typename Part>(const Part& part) -> decltype(auto) {
    if constexpr (std::is_same_v<Part, std::string_view>) {
      return ToAbsl(part);
    } else {
      return (part);
    }
  };
  return absl::StrCat(piece(parts)...);
}

}  // namespace facespace

#endif  // FACESPACE_PROTO_TEXT_H_
