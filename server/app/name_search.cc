#include "server/app/name_search.h"

#include <unicode/normalizer2.h>
#include <unicode/translit.h>
#include <unicode/unistr.h>

#include <algorithm>
#include <memory>
#include <stdexcept>
#include <unordered_map>

#include "absl/strings/ascii.h"

namespace facespace {
namespace {

void CheckIcuStatus(UErrorCode status) {
  if (U_FAILURE(status) != 0) throw std::runtime_error(std::string("ICU: ") + u_errorName(status));
}

// A transliterator takes microseconds for each character, so its results are cached.
class CharacterNormalizer {
 public:
  CharacterNormalizer() {
    UErrorCode status = U_ZERO_ERROR;
    transliterator_.reset(icu::Transliterator::createInstance(
        "NFD; [:Nonspacing Mark:] Remove; NFC; Latin-ASCII; Lower", UTRANS_FORWARD, status));
    CheckIcuStatus(status);
  }

  const std::string& Fold(UChar32 character) {
    const auto [entry, is_new] = cache_.try_emplace(character);
    if (is_new) {
      icu::UnicodeString text(character);
      transliterator_->transliterate(text);
      text.toUTF8String(entry->second);
    }
    return entry->second;
  }

 private:
  std::unique_ptr<icu::Transliterator> transliterator_;
  std::unordered_map<UChar32, std::string> cache_;
};

std::string FoldUnicodeName(std::string_view text) {
  thread_local CharacterNormalizer character_normalizer;
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* const normalizer = icu::Normalizer2::getNFKCCasefoldInstance(status);
  CheckIcuStatus(status);
  const icu::UnicodeString normalized =
      normalizer->normalize(icu::UnicodeString::fromUTF8(text), status);
  CheckIcuStatus(status);
  std::string folded;
  for (int32_t i = 0; i < normalized.length(); i = normalized.moveIndex32(i, 1)) {
    folded += character_normalizer.Fold(normalized.char32At(i));
  }
  return folded;
}

}  // namespace

std::string FoldName(std::string_view text) {
  std::string folded = std::ranges::all_of(text, absl::ascii_isascii)
                           ? absl::AsciiStrToLower(std::string(text))
                           : FoldUnicodeName(text);
  absl::StripAsciiWhitespace(&folded);
  return folded;
}

}  // namespace facespace
