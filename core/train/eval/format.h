// Formats an evaluation as a table or as JSON.

#ifndef FACESPACE_CORE_TRAIN_EVAL_FORMAT_H_
#define FACESPACE_CORE_TRAIN_EVAL_FORMAT_H_

#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "core/train/eval/evaluate.h"

namespace facespace {

std::string FormatPercent(double share);       // "12.5%", with two decimals below 1%.
std::string FormatInterval(const Rate& rate);  // "8.0% to 19.1%".

nlohmann::ordered_json RateToJson(const Rate& rate);

// Returns the method, and whether it started from the stock model.
std::string DescribeMethod(const Model& model);

// Returns a text such as "200 images of 40 people in the gallery; 200 probes of members".
std::string DescribeSizes(const EvaluationSet& evaluation_set);

// Serialises `json` on one line, replacing invalid UTF-8 with U+FFFD.
std::string FormatJsonLine(const nlohmann::ordered_json& json);

std::string FormatEvaluationTable(const EvaluationSet& evaluation_set, const Evaluation& result,
                                  std::span<const Evaluation> sweep);

// One object on one line. docs/evaluation.md lists the fields.
std::string FormatEvaluationJson(const EvaluationSet& evaluation_set, const Evaluation& result,
                                 std::span<const Evaluation> sweep);

}  // namespace facespace

#endif  // FACESPACE_CORE_TRAIN_EVAL_FORMAT_H_
