#include "client/load/command.h"

#include <iostream>

#include "absl/strings/str_format.h"
#include "client/flags/output_file.h"
#include "client/load/fill.h"
#include "client/load/results.h"
#include "core/base/file.h"
#include "core/base/progress.h"
#include "core/base/unicode.h"
#include "proto/limits.h"

namespace facespace {
namespace {

absl::Status Fill(const Client& client, const LoadFlags& flags,
                  const std::vector<LoadSample>& samples, const std::atomic<bool>& stop) {
  if (flags.fill > 0) {
    ProgressBar bar;
    FS_RETURN_IF_ERROR(
        FillGallery(client, flags.scenario.gallery, samples, flags.fill, [&](int64_t faces) {
          bar.Update("filling", faces, flags.fill);
          return !stop;
        }));
  }
  // A recognise key may not list galleries.
  if (const absl::StatusOr<int64_t> faces = CountFaces(client, flags.scenario.gallery);
      faces.ok()) {
    std::cerr << "The gallery has " << *faces << " faces, and there are " << samples.size()
              << " images to send.\n";
  }
  return absl::OkStatus();
}

LoadReport Measure(const ClientOptions& options, const Workload& workload, const LoadFlags& flags,
                   const std::atomic<bool>& stop) {
  ProgressBar bar;
  const auto run = [&](double rate) {
    LoadPlan plan = flags.plan;
    plan.rate = rate;
    const std::string offered = rate > 0 ? absl::StrFormat("%.0f/s offered: ", rate) : "";
    return RunLoad(options, workload, plan, [&](const LoadProgress& progress) {
      bar.Update(progress.seconds <= 0
                     ? offered + "warming up"
                     : absl::StrFormat("%s%.0f good/s, %d failed", offered,
                                       progress.good / progress.seconds, progress.failed),
                 static_cast<size_t>(std::max(progress.seconds, 0.0)),
                 static_cast<size_t>(std::ceil(plan.seconds)));
      return !stop;
    });
  };
  LoadReport report{.server = options.server, .mix = flags.mix};
  if (flags.goal.ms == 0) {
    report.run = run(flags.plan.rate);
    return report;
  }
  report.sweep = SweepRates(flags.goal, [&](double rate) {
    std::optional<LoadResult> result = run(rate);
    return stop ? std::nullopt : result;
  });
  return report;
}

absl::StatusOr<bool> MeasureAndReport(const ClientOptions& options, Scenario& scenario,
                                      const LoadFlags& flags, const std::atomic<bool>& stop) {
  FS_ASSIGN_OR_RETURN(const Workload workload, scenario.Prepare(flags.mix));
  const LoadReport report = Measure(options, workload, flags, stop);
  std::cout << (flags.json ? FormatResultsJson(report) : FormatResultsTable(report)) << std::flush;
  if (!flags.html.empty()) {
    FS_RETURN_IF_ERROR(
        WriteOutputFile(flags.html, FormatResultsHtml(report), "<!DOCTYPE html>", "an HTML file"));
  }
  return report.sweep ? report.sweep->best.has_value() : report.run.clean();
}

}  // namespace

absl::StatusOr<bool> RunLoadCommand(const LoadFlags& flags, const std::atomic<bool>& stop) {
  ScenarioOptions scenario_options = flags.scenario;
  for (std::string* name : {&scenario_options.gallery, &scenario_options.write_gallery}) {
    if (!ToNfc(*name)) return Error(v1::INVALID_REQUEST, "\"", *name, "\" is not UTF-8 text");
  }
  if (!flags.model.empty()) {
    FS_ASSIGN_OR_RETURN(scenario_options.model_file, ReadFile(flags.model, 2 * kMaxImageBytes));
  }
  FS_ASSIGN_OR_RETURN(const ClientOptions options, ReadClientOptions(flags.connection));
  // --timeout applies to the measured calls. Filling and cleaning up may take longer.
  ClientOptions setup_options = options;
  setup_options.deadline = std::max(options.deadline, ClientOptions().deadline);
  const Client client(setup_options);
  FS_ASSIGN_OR_RETURN(const v1::GetStatusResponse status, client.GetStatus());
  FS_ASSIGN_OR_RETURN(std::vector<LoadSample> samples,
                      flags.images.empty()
                          ? RenderSamples(status.model().takes_photos(), flags.max_images)
                          : ReadSamples(flags.images, flags.max_images));
  FS_RETURN_IF_ERROR(Fill(client, flags, samples, stop));
  if (flags.plan.seconds == 0 || stop) return !stop;

  Scenario scenario(client, std::move(scenario_options), std::move(samples));
  absl::StatusOr<bool> passed = MeasureAndReport(options, scenario, flags, stop);
  const absl::Status cleaned = scenario.CleanUp();
  if (passed.ok() && !cleaned.ok()) return Annotate(cleaned, "cannot delete what the test wrote");
  return passed;
}

}  // namespace facespace
