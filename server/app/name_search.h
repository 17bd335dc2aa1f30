// The comparison of names in ListSubjects' `search`.

#ifndef FACESPACE_SERVER_APP_NAME_SEARCH_H_
#define FACESPACE_SERVER_APP_NAME_SEARCH_H_

#include <string>
#include <string_view>

namespace facespace {

// Folds case, accents, ligatures and the styles of quotes, dashes and spaces, and trims white
// space: " Łukasz O’Connor" gives "lukasz o'connor". `text` is UTF-8. Thread-safe.
std::string FoldName(std::string_view text);

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_NAME_SEARCH_H_
