// Flags that several commands share. Every target variable must outlive the parser.

#ifndef FACESPACE_CORE_TOOLS_COMMANDS_FLAGS_H_
#define FACESPACE_CORE_TOOLS_COMMANDS_FLAGS_H_

#include <CLI/CLI.hpp>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_join.h"
#include "core/train/dataset/dataset.h"
#include "core/train/methods/options.h"

namespace facespace {

// Returns the value named `text`, or throws CLI::ValidationError with the valid names.
template <typename Value>
Value ParseName(const std::string& flag, const Names<Value>& names, const std::string& text) {
  std::string choices;
  for (const auto& [name, value] : names) {
    if (name == text) return value;
    choices += (choices.empty() ? "" : ", ") + name;
  }
  throw CLI::ValidationError(flag, "choose one of " + choices);
}

// Adds a flag that accepts one of `names`. `target` is a Value or std::optional<Value>.
template <typename Value, typename Target>
CLI::Option* AddChoice(CLI::App& parser, const std::string& flag, Target& target,
                       const Names<Value>& names, const std::string& help) {
  const auto set = [&target, flag, names](const std::string& text) {
    target = ParseName(flag, names, text);
  };
  const auto first = [](std::string* out, const auto& named) { *out += named.first; };
  return parser
      .add_option_function<std::string>(flag, set, help + "\n" + absl::StrJoin(names, " | ", first))
      ->type_name("NAME");
}

// Adds a flag that accepts a decimal integer in [`low`, `high`].
CLI::Option* AddNumber(CLI::App& parser, const std::string& flag, int low, int high,
                       const std::function<void(int)>& set, const std::string& help);

// As AddNumber. `target` is an int or std::optional<int>.
template <typename Target>
CLI::Option* AddCount(CLI::App& parser, const std::string& flag, Target& target, int low, int high,
                      const std::string& help) {
  return AddNumber(parser, flag, low, high, [&target](int number) { target = number; }, help);
}

// Adds a flag that accepts a non-empty path. `kind` is its placeholder in the help.
CLI::Option* AddPath(CLI::App& parser, const std::string& flag, std::string& path,
                     const std::string& kind, const std::string& help);

// Adds a flag that accepts a comma-separated list.
CLI::Option* AddList(CLI::App& parser, const std::string& flag,
                     const std::function<void(const std::vector<std::string>&)>& set,
                     const std::string& help);

void AddData(CLI::App& parser, std::string& data);

CLI::Option* AddSize(CLI::App& parser, std::optional<Size>& size, const std::string& help);

// Parses a positive integer, or "all" as kAllComponents.
int ParseComponents(const std::string& flag, const std::string& text);

struct TrainingFlags {
  TrainOptions options;
  std::string view_labels;
  std::shared_ptr<const std::string> base_file;  // Owns `options.base`.
};

// Returns the added options.
std::vector<CLI::Option*> AddTrainingFlags(CLI::App& parser, TrainingFlags& flags);

// Reads the --view-labels data set. Returns nullopt if the flag is unset.
absl::StatusOr<std::optional<Dataset>> ReadViews(const TrainingFlags& flags);

}  // namespace facespace

#endif  // FACESPACE_CORE_TOOLS_COMMANDS_FLAGS_H_
