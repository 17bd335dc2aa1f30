#include "core/archive/record_codec.h"

namespace facespace {
namespace {

class PlainCodec final : public RecordCodec {
 public:
  std::string_view Encode(RecordLocation /*location*/, std::string_view plaintext,
                          std::string& /*buffer*/) const override {
    return plaintext;
  }

  absl::StatusOr<std::string_view> Decode(RecordLocation /*location*/, std::string_view stored,
                                          std::string& /*buffer*/) const override {
    return stored;
  }
};

}  // namespace

const RecordCodec& GetPlainCodec() {
  static const auto* const kCodec = new PlainCodec;  // Outlives threads that run during exit.
  return *kCodec;
}

}  // namespace facespace
