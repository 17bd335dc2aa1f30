#include "core/base/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>

#include "absl/strings/ascii.h"
#include "absl/strings/str_format.h"

namespace facespace {
namespace {

const utf8proc_uint8_t* AsUtf8Bytes(std::string_view text) {
  return reinterpret_cast<const utf8proc_uint8_t*>(text.data());
}

bool IsAscii(std::string_view text) { return std::ranges::all_of(text, absl::ascii_isascii); }

std::optional<std::string> MapUnicode(std::string_view text, int options) {
  utf8proc_uint8_t* mapped = nullptr;
  const utf8proc_ssize_t size =
      utf8proc_map(AsUtf8Bytes(text), std::ssize(text), &mapped,
                   static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE | options));
  if (size < 0) return std::nullopt;
  std::string result(reinterpret_cast<char*>(mapped), size);
  std::free(mapped);
  return result;
}

}  // namespace

std::optional<std::string> ToNfc(std::string_view text) {
  return IsAscii(text) ? std::string(text) : MapUnicode(text, 0);
}

std::string FoldCase(std::string_view text) {
  if (IsAscii(text)) return absl::AsciiStrToLower(std::string(text));
  return MapUnicode(text, UTF8PROC_CASEFOLD).value_or("");
}

std::string FoldForSearch(std::string_view text) {
  if (IsAscii(text)) return absl::AsciiStrToLower(std::string(text));
  return MapUnicode(text, UTF8PROC_CASEFOLD | UTF8PROC_STRIPMARK).value_or("");
}

std::string EscapeForTerminal(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t size = utf8proc_iterate(AsUtf8Bytes(text), std::ssize(text), &character);
    if (size > 0 && utf8proc_category(character) != UTF8PROC_CATEGORY_CC) {
      escaped += text.substr(0, size);
      text.remove_prefix(size);
    } else {
      absl::StrAppendFormat(&escaped, "\\x%02x", static_cast<unsigned char>(text.front()));
      text.remove_prefix(1);
    }
  }
  return escaped;
}

}  // namespace facespace
