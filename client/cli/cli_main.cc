// facespace: the command-line client.

#include <sys/stat.h>

#include <iostream>

#include "absl/strings/str_join.h"
#include "client/cli/parser.h"
#include "core/base/unicode.h"
#include "core/train/dataset/dataset.h"

namespace facespace {
namespace {

absl::Status CheckArguments(const Arguments& args) {
  if (!args.box.empty() && args.box.size() != 4) {
    return Error(v1::INVALID_REQUEST, "--box takes four numbers: X,Y,WIDTH,HEIGHT");
  }
  if (!args.eyes.empty() && args.eyes.size() != 4) {
    return Error(v1::INVALID_REQUEST,
                 "--eyes takes four numbers: X,Y of the left one, then the right");
  }
  if (std::ranges::count(args.images, "-") > 1) {
    return Error(v1::INVALID_REQUEST, "standard input (-) can be given only once");
  }
  std::vector<std::string> texts = {args.gallery, args.subject, args.search, args.camera,
                                    args.source.value_or("")};
  texts.append_range(args.entries);
  texts.append_range(args.names);
  for (const std::string& text : texts) {
    if (!ToNfc(text)) return Error(v1::INVALID_REQUEST, "\"", text, "\" is not UTF-8 text");
  }
  return absl::OkStatus();
}

void PrintNote(const std::string& text) { std::cerr << EscapeForTerminal(text) << '\n'; }

std::string QuoteNames(const std::vector<std::string>& names) {
  return Cat("\"", absl::StrJoin(names, "\", \""), "\"");
}

absl::StatusOr<Dataset> ReadListAndReport(Arguments& args) {
  FS_ASSIGN_OR_RETURN(ImageList list, ReadImageList(args.from, args.list_options));
  if (!args.list_options.read_metadata) return std::move(list.dataset);
  PrintNote(Cat("The list has ", FormatCount(GroupByLabel(list.dataset.images).size(), "subject"),
                " in \"", list.subject_column, "\" and ",
                FormatCount(list.dataset.images.size(), "image"), " in \"", list.image_column,
                "\"."));
  if (!list.metadata_columns.empty())
    PrintNote(Cat("Kept as metadata: ", QuoteNames(list.metadata_columns), "."));
  if (!list.per_image_columns.empty()) {
    PrintNote(Cat("Not kept, since the images of one subject differ in it: ",
                  QuoteNames(list.per_image_columns), "."));
  }
  args.subject_metadata = std::move(list.metadata);
  args.distinguishing_columns = std::move(list.distinguishing_columns);
  return std::move(list.dataset);
}

absl::Status ListImages(Arguments& args) {
  if (args.from.empty()) return absl::OkStatus();
  std::error_code ignored;
  const bool is_directory = std::filesystem::is_directory(args.from, ignored);
  const ListOptions& columns = args.list_options;
  if (is_directory && !(columns.subject_column.empty() && columns.image_column.empty() &&
                        columns.ignored_columns.empty())) {
    return Error(v1::INVALID_REQUEST, args.from.string(),
                 " is a directory, and has no columns to choose from");
  }
  FS_ASSIGN_OR_RETURN(const Dataset dataset,
                      is_directory ? ReadDataset(args.from) : ReadListAndReport(args));
  for (const SkippedFile& file : dataset.skipped) {
    PrintNote(Cat("skipped ", file.path.string(), ": ", file.reason));
  }
  for (const LabelledImage& image : dataset.images) {
    args.images.push_back(image.path);
    args.labels.push_back(image.label);
  }
  return absl::OkStatus();
}

// The number of images that failed.
absl::StatusOr<size_t> RunCommand(CommandFunction& command, Arguments& args) {
  FS_RETURN_IF_ERROR(CheckArguments(args));
  FS_RETURN_IF_ERROR(ListImages(args));
  FS_ASSIGN_OR_RETURN(ClientOptions options, ReadClientOptions(args.connection));
  Session session(args, std::move(options));
  try {
    FS_RETURN_IF_ERROR(command(session));
  } catch (const std::filesystem::filesystem_error& error) {
    return Error(v1::STORAGE_FAILED, error.what());
  }
  if (!std::cout.flush()) return Error(v1::STORAGE_FAILED, "cannot write to standard output");
  return session.failure_count();
}

int Main(int argc, char** argv) {
  CLI::App app("Calls a facespace server.", "facespace");
  app.get_formatter()->column_width(34);
  Parser parser(app);
  app.set_version_flag("--version", "facespace " FACESPACE_VERSION);
  app.footer(
      "The key is FACESPACE_API_KEY, or the admin key of a server on this machine.\n"
      "`facespace COMMAND --help` describes a command. Put -- before a name that starts with -.");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  if (parser.command == nullptr) {
    std::cerr << app.help();
    return 2;
  }
  umask(0077);
  const absl::StatusOr<size_t> failure_count = RunCommand(*parser.command, parser.args);
  if (failure_count.ok()) return *failure_count == 0 ? 0 : 1;
  std::cerr << "facespace: " << EscapeForTerminal(FromAbsl(failure_count.status().message()))
            << " (" << v1::ErrorReason_Name(GetErrorReason(failure_count.status())) << ")\n";
  return 1;
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) { return facespace::Main(argc, argv); }
