// facespace-load: its flags and its signals.

#include <csignal>
#include <iostream>

#include "absl/strings/str_join.h"
#include "client/flags/connection_flags.h"
#include "client/load/command.h"
#include "core/base/unicode.h"

namespace facespace {
namespace {

std::atomic<bool> interrupted = false;

void AddWorkFlags(CLI::App& app, LoadFlags& flags) {
  app.option_defaults()->group("What to send");
  app.add_option("--rpc", flags.mix, "An operation, or a mix such as identify=9,enroll=1")
      ->type_name("MIX");
  app.add_option("--images", flags.images, "Instead of rendered faces")->type_name("DATA");
  app.add_option("--max-images", flags.max_images, "The most to take from DATA")
      ->check(CLI::Range(1, 10'000'000));
  app.add_flag("--weights", flags.scenario.weights, "Send the images' weights, where a call may");
  app.add_option("--top-k", flags.scenario.top_k, "Candidates")->check(CLI::Range(0, 1000));
  app.add_option("--batch", flags.scenario.batch, "Items of a batch; frames of a track")
      ->check(CLI::Range(1, 10'000));
  app.add_option("--model", flags.model, "For upload-model and delete-model")->type_name("FILE");
  CLI::Option* const gallery =
      app.add_option("--gallery", flags.scenario.gallery, "To read, instead of \"default\"")
          ->type_name("NAME");
  app.add_option("--write-gallery", flags.scenario.write_gallery,
                 "To write to and keep, instead of a temporary one")
      ->type_name("NAME");
  app.add_option("--fill", flags.fill, "First bring --gallery up to this many faces, which stay")
      ->type_name("FACES")
      ->check(CLI::Range(0, 1'000'000'000))
      ->needs(gallery);
}

void AddPlanFlags(CLI::App& app, LoadFlags& flags) {
  LoadPlan& plan = flags.plan;
  app.option_defaults()->group("How to send it");
  app.add_option("--seconds", plan.seconds, "To measure. 0 only fills")
      ->check(CLI::Range(0.0, 1e6));
  app.add_option("--warmup", plan.warmup_seconds, "Seconds before that")
      ->check(CLI::Range(0.0, 1e6));
  CLI::Option* const concurrency =
      app.add_option("--concurrency", plan.concurrency, "Closed loop: operations under way")
          ->check(CLI::Range(1, kMaxOperationsInFlight));
  CLI::Option* const rate = app.add_option("--rate", plan.rate, "Open loop: operations a second")
                                ->check(CLI::Range(0.001, 1e6))
                                ->excludes(concurrency);
  app.add_flag("--poisson", plan.poisson, "Open loop: random gaps instead of even ones");
  CLI::Option* const sweep =
      app.add_option("--sweep", flags.goal.ms, "Find the highest rate within this latency")
          ->type_name("MS")
          ->check(CLI::Range(0.001, 1e6))
          ->excludes(rate);
  app.add_option("--percentile", flags.goal.percentile, "That the sweep's goal is for")
      ->check(CLI::Range(1.0, 100.0))
      ->needs(sweep);
  app.add_option("--connections", plan.connections, "At least one a thread")
      ->check(CLI::Range(1, 1000));
  app.add_option("--threads", plan.threads, "That take the answers")->check(CLI::Range(1, 256));
  app.option_defaults()->group("Results");
  app.add_flag("--json", flags.json, "Print one JSON object instead of the table");
  app.add_option("--html", flags.html, "Also write a page of plots")->type_name("FILE");
}

int Main(int argc, char** argv) {
  CLI::App app("Measures a facespace server under load.", "facespace-load");
  app.get_formatter()->column_width(44);
  LoadFlags flags;
  flags.connection.timeout_seconds = 10;
  AddConnectionFlags(app, flags.connection);
  app.set_version_flag("--version", "facespace-load " FACESPACE_VERSION);
  app.option_defaults()->always_capture_default();
  AddWorkFlags(app, flags);
  AddPlanFlags(app, flags);
  app.footer(Cat("Operations: all, ", absl::StrJoin(ListOperationNames(), ", "),
                 ".\nThe key is FACESPACE_API_KEY, or the admin key of a server on this machine."));
  try {
    app.parse(argc, argv);
    if (flags.plan.seconds == 0 && flags.fill == 0) {
      throw CLI::ValidationError("--seconds", "0 is only for --fill");
    }
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  for (const int signal : {SIGINT, SIGTERM}) {
    std::signal(signal, [](int number) {
      interrupted = true;
      std::signal(number, SIG_DFL);
    });
  }
  const absl::StatusOr<bool> passed = RunLoadCommand(flags, interrupted);
  if (passed.ok()) return *passed ? 0 : 1;
  std::cerr << "facespace-load: " << EscapeForTerminal(FromAbsl(passed.status().message())) << '\n';
  return 1;
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) { return facespace::Main(argc, argv); }
