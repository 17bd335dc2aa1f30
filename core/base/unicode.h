// Unicode normalisation and escaping. Thread-safe.

#ifndef FACESPACE_CORE_BASE_UNICODE_H_
#define FACESPACE_CORE_BASE_UNICODE_H_

#include <optional>
#include <string>
#include <string_view>

namespace facespace {

// Returns `text` in normalisation form C, or nullopt if it is not valid UTF-8.
std::optional<std::string> ToNfc(std::string_view text);

// Folds case only. Returns an empty string if `text` is not valid UTF-8.
std::string FoldCase(std::string_view text);

// Folds case and strips accents. Returns an empty string if `text` is not valid UTF-8.
std::string FoldForSearch(std::string_view text);

// Replaces control characters and invalid UTF-8 bytes with \xNN.
std::string EscapeForTerminal(std::string_view text);

}  // namespace facespace

#endif  // FACESPACE_CORE_BASE_UNICODE_H_
