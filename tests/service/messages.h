// Builds messages from protobuf's text format.

#ifndef FACESPACE_TESTS_SERVICE_MESSAGES_H_
#define FACESPACE_TESTS_SERVICE_MESSAGES_H_

#include <stdexcept>
#include <string>

#include "google/protobuf/text_format.h"

namespace facespace {

// Converts to any message type: client.DeleteSubject(Proto("subject: 'Ada'")).
class Proto {
 public:
  explicit Proto(std::string text) : text_(std::move(text)) {}

  template <std::derived_from<google::protobuf::Message> Message>
  operator Message() const {  // NOLINT(google-explicit-constructor): implicit by design.
    Message message;
    if (!google::protobuf::TextFormat::ParseFromString(text_, &message)) {
      throw std::invalid_argument("not a " + message.GetTypeName() + ": " + text_);
    }
    return message;
  }

 private:
  std::string text_;
};

}  // namespace facespace

#endif  // FACESPACE_TESTS_SERVICE_MESSAGES_H_
