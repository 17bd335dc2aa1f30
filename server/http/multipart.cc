#include "server/http/multipart.h"

#include <Poco/Exception.h>
#include <Poco/Net/MessageHeader.h>
#include <Poco/Net/MultipartReader.h>
#include <Poco/StreamCopier.h>

#include <span>
#include <spanstream>

#include "proto/errors.h"

namespace facespace {
namespace {

constexpr size_t kMaxFormParts = 256;

// Throws Poco::NotFoundException if `header_value` has no such parameter.
std::string GetHeaderParameter(const std::string& header_value, const std::string& name) {
  std::string value;
  Poco::Net::NameValueCollection parameters;
  Poco::Net::MessageHeader::splitParameters(header_value, value, parameters);
  return parameters.get(name);
}

}  // namespace

absl::StatusOr<std::vector<FormField>> ParseMultipartForm(const std::string& content_type,
                                                          std::string_view body) {
  std::vector<FormField> fields;
  try {
    const std::string boundary = GetHeaderParameter(content_type, "boundary");
    // Browsers send a form without fields as the closing delimiter alone.
    if (body.starts_with("--" + boundary + "--")) return fields;
    std::ispanstream input(std::span<const char>{body});
    Poco::Net::MultipartReader reader(input, boundary);
    while (reader.hasNextPart()) {
      if (fields.size() == kMaxFormParts) {
        return Error(v1::INVALID_REQUEST, "the multipart form has more than ", kMaxFormParts,
                     " parts");
      }
      Poco::Net::MessageHeader header;
      reader.nextPart(header);
      fields.push_back({GetHeaderParameter(header.get("Content-Disposition"), "name"), ""});
      Poco::StreamCopier::copyToString(reader.stream(), fields.back().value);
    }
    if (!input.good()) fields.clear();  // The body ended inside a part's headers.
  } catch (const Poco::Exception&) {
    fields.clear();
  }
  if (!fields.empty()) return fields;
  return Error(v1::INVALID_REQUEST,
               "the multipart form is cut short, does not use the boundary in Content-Type, or has "
               "a part without a name");
}

}  // namespace facespace
