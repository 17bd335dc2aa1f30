#include "server/http/route_table.h"

#include <optional>
#include <ranges>

#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "proto/text.h"
#include "server/auth/keys.h"

namespace facespace {
namespace {

std::optional<std::vector<FormField>> MatchPattern(std::string_view pattern,
                                                   std::string_view path) {
  const std::vector<std::string> expected = absl::StrSplit(ToAbsl(pattern), '/');
  const int max_splits = pattern.ends_with("...}") ? static_cast<int>(expected.size()) - 1 : -1;
  const std::vector<std::string> actual =
      absl::StrSplit(ToAbsl(path), absl::MaxSplits('/', max_splits));
  if (expected.size() != actual.size()) return std::nullopt;
  std::vector<FormField> parameters;
  for (const auto& [pattern_segment, segment] : std::views::zip(expected, actual)) {
    if (pattern_segment.starts_with('{') && !segment.empty()) {
      parameters.push_back(
          {pattern_segment.substr(1, pattern_segment.find_first_of(".}") - 1), segment});
    } else if (pattern_segment != segment) {
      return std::nullopt;
    }
  }
  return parameters;
}

}  // namespace

std::string_view ReadBearerKey(HeaderReader get_header) {
  return ParseBearerToken(get_header(MHD_HTTP_HEADER_AUTHORIZATION));
}

void RouteTable::Add(std::string_view verb, std::string_view pattern, Route route) {
  const std::string key(pattern);
  RoutesByVerb& routes = pattern.contains('{') ? patterns_[key] : literal_paths_[key];
  if (verb == MHD_HTTP_METHOD_GET) routes.emplace(MHD_HTTP_METHOD_HEAD, route);
  routes.insert_or_assign(std::string(verb), std::move(route));
}

const RouteTable::RoutesByVerb* RouteTable::FindPath(std::string_view path,
                                                     std::vector<FormField>& parameters) const {
  if (const auto found = literal_paths_.find(path); found != literal_paths_.end())
    return &found->second;
  for (const auto& [pattern, routes] : patterns_) {
    if (auto matched = MatchPattern(pattern, path)) {
      parameters = *std::move(matched);
      return &routes;
    }
  }
  return nullptr;
}

std::variant<CallMatch, HttpResponse> RouteTable::Match(std::string_view verb,
                                                        std::string_view path) const {
  std::vector<FormField> parameters;
  const RoutesByVerb* const routes = FindPath(path, parameters);
  if (routes == nullptr) {
    return MakeRoutingErrorResponse(
        MHD_HTTP_NOT_FOUND,
        "the server has no such path; calls look like POST /v1/Identify, and "
        "/openapi.json lists them");
  }
  auto route = routes->find(verb);
  if (route == routes->end()) route = routes->find("");
  if (route == routes->end()) {
    const std::string allowed = absl::StrJoin(
        *routes, ", ", [](std::string* out, const auto& entry) { out->append(entry.first); });
    HttpResponse response =
        MakeRoutingErrorResponse(MHD_HTTP_METHOD_NOT_ALLOWED, Cat(path, " takes ", allowed));
    response.headers = {{MHD_HTTP_HEADER_ALLOW, allowed}};
    return response;
  }
  if (const auto* direct = std::get_if<DirectRoute>(&route->second)) return (*direct)();
  return CallMatch{&std::get<CallRoute>(route->second), std::move(parameters)};
}

}  // namespace facespace
