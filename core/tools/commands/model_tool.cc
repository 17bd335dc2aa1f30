#include "core/tools/commands/model_tool.h"

#include <iostream>
#include <new>

#include "core/base/unicode.h"
#include "core/tools/commands/command.h"
#include "proto/errors.h"

namespace facespace {

int RunModelTool(int argc, const char* const* argv, const char* version) {
  CLI::App app("Trains, measures and shows facespace models.", "facespace-model");
  app.set_version_flag("--version", Cat("facespace-model ", version));
  app.require_subcommand(0, 1);
  app.get_formatter()->column_width(32);
  app.footer(
      "DATA is a directory with a subdirectory for each person, or a list with a path and a\n"
      "label on each line. `facespace-model COMMAND --help` describes a command.");
  const std::vector<Command> commands = {
      AddPull(app),   AddTrain(app),       AddCalibrate(app),  AddEval(app),
      AddReport(app), AddInspect(app),     AddImportOnnx(app), AddImportOpenCv(app),
      AddScan(app),   AddExperiments(app), AddRender(app),     AddSplit(app)};
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  for (const Command& command : commands) {
    if (!command.parser->parsed()) continue;
    absl::Status status;
    try {
      ProgressBar bar;
      status = command.run(bar);
    } catch (const std::bad_alloc&) {
      status = Error(v1::LIMIT_EXCEEDED, "out of memory; try a smaller --size or fewer components");
    }
    if (status.ok() && !std::cout.flush()) status = Error(v1::STORAGE_FAILED, "cannot print");
    if (status.ok()) return 0;
    std::cerr << "facespace-model: " << EscapeForTerminal(FromAbsl(status.message())) << '\n';
    return 1;
  }
  std::cerr << app.help();
  return 2;
}

}  // namespace facespace
