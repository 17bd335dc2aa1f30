#include "client/camera/camera_log.h"

#include <iostream>

#include "core/base/unicode.h"
#include "proto/api/wire.h"
#include "proto/text.h"

namespace facespace {

void PrintCameraNote(std::string_view camera, std::string_view text) {
  std::cerr << EscapeForTerminal(Cat(camera, ": ", text)) + "\n";
}

void StateLog::Print(std::string text) {
  if (text != last_text_) PrintCameraNote(camera_, text);
  last_text_ = std::move(text);
}

void TrackPrinter::Print(const v1::TrackResponse& response) {
  constexpr size_t kMaxRememberedTracks = 1024;
  if (is_json_) {
    std::cout << ToJson(response) << '\n' << std::flush;
    return;
  }
  for (const v1::IdentifiedFace& face : response.faces()) {
    if (face.verdict() == v1::VERDICT_NOT_A_FACE) continue;
    const auto [printed, is_new] = printed_names_.try_emplace(face.track_id());
    if (!is_new && (!face.has_subject() || face.subject() == printed->second)) continue;
    printed->second = face.subject();
    const std::string verdict = face.has_subject() ? "match " + face.subject() : "unknown";
    std::cout << EscapeForTerminal(Cat(camera_, ": frame ", response.frame(), ", track ",
                                       face.track_id(), ": ", verdict))
              << '\n'
              << std::flush;
  }
  while (printed_names_.size() > kMaxRememberedTracks) printed_names_.erase(printed_names_.begin());
}

}  // namespace facespace
