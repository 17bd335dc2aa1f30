#include "core/tools/commands/flags.h"

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "core/model/model.h"
#include "core/stock/named_models.h"
#include "proto/errors.h"

namespace facespace {

CLI::Option* AddNumber(CLI::App& parser, const std::string& flag, int low, int high,
                       const std::function<void(int)>& set, const std::string& help) {
  const auto parse = [=](const std::string& text) {
    int number = 0;
    if (!absl::SimpleAtoi(text, &number) || number < low || number > high) {
      throw CLI::ValidationError(flag, Cat("expected an integer from ", low, " to ", high));
    }
    set(number);
  };
  return parser.add_option_function<std::string>(flag, parse, help)->type_name("N");
}

CLI::Option* AddPath(CLI::App& parser, const std::string& flag, std::string& path,
                     const std::string& kind, const std::string& help) {
  const auto set = [&path, flag](const std::string& text) {
    if (text.empty()) throw CLI::ValidationError(flag, "the path is empty");
    path = text;
  };
  return parser.add_option_function<std::string>(flag, set, help)->type_name(kind);
}

CLI::Option* AddList(CLI::App& parser, const std::string& flag,
                     const std::function<void(const std::vector<std::string>&)>& set,
                     const std::string& help) {
  const auto split = [set](const std::string& text) { set(absl::StrSplit(text, ',')); };
  return parser.add_option_function<std::string>(flag, split, help);
}

void AddData(CLI::App& parser, std::string& data) {
  AddPath(parser, "DATA", data, "",
          "A directory with a subdirectory for each person, or a path;label list")
      ->required();
}

CLI::Option* AddSize(CLI::App& parser, std::optional<Size>& size, const std::string& help) {
  const auto parse = [&size](const std::string& text) {
    constexpr int kMaxSide = 4096;
    const std::vector<std::string> sides = absl::StrSplit(text, absl::ByAnyChar("xX"));
    size = Size{};
    if (sides.size() != 2 || !absl::SimpleAtoi(sides[0], &size->width) ||
        !absl::SimpleAtoi(sides[1], &size->height) || std::min(size->width, size->height) < 1 ||
        std::max(size->width, size->height) > kMaxSide) {
      throw CLI::ValidationError(
          "--size", Cat("expected a width and a height from 1 to ", kMaxSide, ", such as 92x112"));
    }
  };
  return parser.add_option_function<std::string>("--size", parse, help)->type_name("WxH");
}

int ParseComponents(const std::string& flag, const std::string& text) {
  int count = kAllComponents;
  if (text == "all" || (absl::SimpleAtoi(text, &count) && count > 0)) return count;
  throw CLI::ValidationError(flag, "expected a positive integer or \"all\"");
}

std::vector<CLI::Option*> AddTrainingFlags(CLI::App& parser, TrainingFlags& flags) {
  TrainOptions& options = flags.options;
  const auto set_components = [&options](const std::string& text) {
    options.components = ParseComponents("--components", text);
  };
  const auto set_base = [&flags](const std::string& name) {
    absl::StatusOr<std::string> file = ReadModelBytes(name);
    const absl::Status status = file.ok() ? Model::Parse(*file).status() : file.status();
    if (!status.ok()) throw CLI::ValidationError("--base", std::string(status.message()));
    flags.base_file = std::make_shared<const std::string>(*std::move(file));
    flags.options.base = *flags.base_file;
  };
  std::vector<CLI::Option*> added_options = {
      AddChoice(parser, "--input", options.input, InputNames(),
                "Whether each image is the face (the default), or a photo to find it in"),
      AddChoice(parser, "--method", options.method, MethodNames(),
                "The training method; the default is the most accurate overall"),
      parser.add_flag("--from-scratch", options.from_scratch,
                      "Learn from these images alone, however few, without the stock model"),
      parser
          .add_option_function<std::string>("--base", set_base,
                                            "Adapt this model, instead of the stock one")
          ->type_name("sface|FILE"),
      AddSize(parser, options.size, "Resample each face to this size"),
      parser.add_option_function<std::string>("--components", set_components, "Components to keep")
          ->type_name("N|all"),
      parser
          .add_option("--variance", options.variance,
                      "Or keep this fraction of the variance, as 0.95")
          ->type_name("F"),
      AddCount(parser, "--drop-leading", options.drop_leading, 0, 1'000'000,
               "Drop the first components, which mostly encode lighting"),
      AddChoice(parser, "--normalize", options.normalize, NormalizationNames(),
                "Photometric normalization of each image"),
      parser.add_flag("--mask", options.mask, "Use only the pixels in the inscribed ellipse"),
      AddChoice(parser, "--metric", options.metric, MetricNames(),
                "Distance metric between weight vectors"),
      AddCount(parser, "--views", options.views, 1, kMaxViews,
               "view-based: views to find by clustering"),
      AddPath(parser, "--view-labels", flags.view_labels, "DATA",
              "view-based: the same images, labelled by view"),
      AddChoice(parser, "--parts", options.parts, PartsNames(),
                "modular: eyes, nose and mouth with the whole face, or alone"),
      AddCount(parser, "--modes", options.modes, 1, kMaxViews,
               "Face spaces in the mixture behind the face score")};
  for (CLI::Option* option : added_options) option->group("Training");
  return added_options;
}

absl::StatusOr<std::optional<Dataset>> ReadViews(const TrainingFlags& flags) {
  if (flags.view_labels.empty()) return std::nullopt;
  if (flags.options.method != Method::kViewBased) {
    return Error(v1::INVALID_REQUEST, "--view-labels needs --method view-based");
  }
  return ReadDataset(flags.view_labels);
}

}  // namespace facespace
