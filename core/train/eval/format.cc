#include "core/train/eval/format.h"

#include <nlohmann/json.hpp>
#include <set>

#include "absl/strings/str_format.h"
#include "core/base/unicode.h"
#include "proto/text.h"

namespace facespace {
namespace {

using Json = nlohmann::ordered_json;

Json MeasuresToJson(const Evaluation& result) {
  Json json = {{"dimensions", result.dimensions}};
  for (const Measure& measure : result.measures) json[measure.key] = RateToJson(measure.rate);
  return json;
}

}  // namespace

Json RateToJson(const Rate& rate) {
  Json json = {{"value", rate.value}, {"low", rate.low}, {"high", rate.high}};
  if (rate.total > 0) json.update({{"count", rate.count}, {"total", rate.total}});
  return json;
}

std::string FormatPercent(double share) {
  return absl::StrFormat("%.*f%%", share > 0 && share < 0.01 ? 2 : 1, 100 * share);
}

std::string FormatInterval(const Rate& rate) {
  return Cat(FormatPercent(rate.low), " to ", FormatPercent(rate.high));
}

std::string DescribeMethod(const Model& model) {
  if (model.has_network()) return EscapeForTerminal(model.title());
  return EscapeForTerminal(model.method()) + (model.adapted() ? " (the stock model, adapted)" : "");
}

std::string DescribeSizes(const EvaluationSet& evaluation_set) {
  const Protocol& protocol = evaluation_set.protocol();
  if (!protocol.pairs.empty()) return Cat(protocol.pairs.size(), " pairs");
  std::set<int> people;
  for (const size_t image : protocol.gallery) people.insert(evaluation_set.person(image));
  return Cat(protocol.gallery.size(), " images of ", people.size(), " people in the gallery; ",
             protocol.members.size(), " probes of members and ", protocol.strangers.size(),
             " of strangers");
}

std::string FormatJsonLine(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n";
}

std::string FormatEvaluationTable(const EvaluationSet& evaluation_set, const Evaluation& result,
                                  std::span<const Evaluation> sweep) {
  std::string text =
      Cat("Protocol  ", evaluation_set.protocol().description, "\nData      ",
          DescribeSizes(evaluation_set), "\nModel     ", DescribeMethod(*result.model), ", ",
          result.dimensions, " weights a face\n\n");
  const auto add_row = [&](const std::string& title, const std::string& value,
                           const std::string& interval, const std::string& count) {
    absl::StrAppendFormat(&text, "%-42s %7s   %-17s %s", title, value, interval, count);
    text.replace(text.find_last_not_of(' ') + 1, std::string::npos, "\n");
  };
  add_row("", "rate", "95% interval", "count");
  for (const auto& [key, title, rate] : result.measures) {
    add_row(title, FormatPercent(rate.value), FormatInterval(rate),
            rate.total > 0 ? Cat(rate.count, " of ", rate.total) : "");
  }
  if (sweep.empty()) return text;
  absl::StrAppendFormat(&text, "\nWeights  %18s   %-17s %s\n", result.measures[0].title,
                        "95% interval", "Equal error rate");
  for (const Evaluation& step : sweep) {
    const Rate& headline = step.measures[0].rate;
    const Rate* equal = step.Find("equalErrorRate");
    absl::StrAppendFormat(&text, "%7d  %18s   %-17s %16s\n", step.dimensions,
                          FormatPercent(headline.value), FormatInterval(headline),
                          equal != nullptr ? FormatPercent(equal->value) : "-");
  }
  return text;
}

std::string FormatEvaluationJson(const EvaluationSet& evaluation_set, const Evaluation& result,
                                 std::span<const Evaluation> sweep) {
  Json json = {{"protocol", evaluation_set.protocol().description},
               {"method", result.model->method()},
               {"adapted", result.model->adapted()}};
  json.update(MeasuresToJson(result));
  for (const char* list : {"ranks", "roc", "confusions", "sweep"}) json[list] = Json::array();
  for (const Rate& rate : result.ranks) json["ranks"].push_back(RateToJson(rate));
  for (const RocPoint& point : result.roc) {
    json["roc"].push_back({{"threshold", point.threshold},
                           {"falseMatchRate", point.false_match_rate},
                           {"trueMatchRate", point.true_match_rate}});
  }
  for (const Confusion& confusion : result.confusions) {
    const LabelledImage& probe = evaluation_set.image(confusion.probe);
    const LabelledImage& other = evaluation_set.image(confusion.other);
    json["confusions"].push_back({{"image", probe.path.string()},
                                  {"subject", probe.label},
                                  {"otherImage", other.path.string()},
                                  {"otherSubject", other.label}});
  }
  for (const Evaluation& step : sweep) json["sweep"].push_back(MeasuresToJson(step));
  return FormatJsonLine(json);
}

}  // namespace facespace
