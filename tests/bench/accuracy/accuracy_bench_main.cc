// The figures of docs/verdicts.md and of the model cards.
// Usage: accuracy_bench [all|sface|stock|own|METHOD [DRAWS]], where a METHOD is trained from
// scratch.

#include <cstdio>
#include <iostream>

#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "core/stock/stock_model.h"
#include "core/train/stock/stock_calibration.h"
#include "tests/accuracy/lfw_pairs.h"
#include "tests/service/sface.h"

namespace facespace {
namespace {

void PrintHeading(std::string_view title) {
  absl::PrintF("\n%s\n%-24s %5s %10s %7s %8s %9s %10s %7s\n", std::string(title), "gallery (%)",
               "draws", "strangers", "named", "unknown", "misnamed", "impostors", "claims");
}

// All draws through a server would take hours, so the first shows that it decides alike.
template <typename ModelOrOptions>
void PrintRow(const std::string& name, const GalleryPlan& plan, const ModelOrOptions& model,
              int draws) {
  if (RunDraws<ServerRecognizer>(plan, model, 1) != RunDraws(plan, model, 1)) {
    throw std::runtime_error(Cat(name, ": the server's verdicts are not the library's"));
  }
  const VerdictRates rates = RunDraws(plan, model, draws);
  absl::PrintF("%-24s %5d %10.2f %7.1f %8.1f %9.2f %10.3f %7.1f\n", name, draws,
               rates.strangers_named.percent(), rates.named.percent(),
               100 - rates.named.percent() - rates.misnamed.percent(), rates.misnamed.percent(),
               rates.impostors_accepted.percent(), rates.claims_accepted.percent());
  std::fflush(stdout);
}

template <typename ModelOrOptions>
void PrintStudioRows(InputKind input, const ModelOrOptions& model, int draws) {
  const TrainingSet orl = LoadFaces("orl", input);
  const TrainingSet yale = LoadFaces("yale", input);
  for (const size_t people : {1, 5, 20})
    PrintRow(Cat(people, " of ORL"), {&orl, people}, model, draws);
  PrintRow("7 of Yale", {&yale, 7}, model, draws);
}

// The stock recipe without the people of folds 7 and 8, and those people.
class HeldOutLfw {
 public:
  HeldOutLfw()
      : protocol_(ReadLfwTestProtocol()),
        model_(TrainStockRecipe(LoadLfwFaces(protocol_, /*is_training=*/true))),
        unseen_(LoadLfwFaces(protocol_, /*is_training=*/false)) {}

  std::string_view model() const { return model_; }

  template <typename ModelOrOptions>
  void PrintRows(const ModelOrOptions& model, int draws) const {
    const TrainingSet orl = LoadFaces("orl", InputKind::kPhoto);
    PrintRow("5 of ORL among 50 of LFW", {&orl, 5, &unseen_}, model, draws);
    PrintRow("400 of LFW", {&unseen_, 400}, model, draws);
  }

  const Protocol& protocol() const { return protocol_; }

 private:
  static std::string TrainStockRecipe(const TrainingSet& set) {
    Spec spec = ValueOrThrow(ReadModelFile(ValueOrThrow(Train(set, {.from_scratch = true})).bytes));
    const Dataset utkface = SplitUtkFace(ValueOrThrow(ReadDataset(GetDataPath("utkface")))).cohort;
    *spec.mutable_calibration() = ValueOrThrow(BuildStockCalibration(spec, set, utkface));
    return ValueOrThrow(WriteModelFile(std::move(spec)));
  }

  Protocol protocol_;
  std::string model_;
  TrainingSet unseen_;
};

void PrintPairs(const Protocol& protocol, const std::string& model) {
  const PairRates rates = ComparePairs(protocol, model);
  absl::PrintF(
      "Their %d pairs through Compare, each fold at the other's threshold: %.2f%% right\n"
      "At its default rate, Compare accepts %.1f%% of true pairs and %.2f%% of false ones\n",
      rates.right.count, rates.right.percent(), rates.genuine_accepted.percent(),
      rates.impostors_accepted.percent());
}

void MeasureSFace(int draws) {
  const Protocol protocol = ReadLfwTestProtocol();
  const TrainingSet lfw = LoadLfwFaces(protocol, /*is_training=*/false);
  const TrainingSet fei = LoadFaces("fei", InputKind::kPhoto);
  PrintHeading("sface");
  PrintStudioRows(InputKind::kPhoto, GetSFaceModel(), draws);
  PrintRow("25 of FEI", {&fei, 25}, GetSFaceModel(), draws);
  PrintRow("400 of LFW", {&lfw, 400}, GetSFaceModel(), draws);
  PrintPairs(protocol, GetSFaceModel());

  Spec spec = ValueOrThrow(ReadModelFile(GetSFaceModel()));
  spec.mutable_channels(0)->mutable_map()->mutable_description()->mutable_network()->clear_ranges();
  const std::string float_model = ValueOrThrow(WriteModelFile(std::move(spec)));
  PrintHeading("sface in float");
  PrintRow("400 of LFW", {&lfw, 400}, float_model, draws);
  PrintPairs(protocol, float_model);
}

void MeasureStock(const HeldOutLfw& lfw, int draws) {
  PrintHeading("The stock model");
  PrintStudioRows(InputKind::kPhoto, StockModelBytes(), draws);
  PrintHeading("The stock recipe without the people of LFW's folds 7 and 8");
  lfw.PrintRows(lfw.model(), draws);
  PrintPairs(lfw.protocol(), std::string(lfw.model()));
}

void MeasureOwnModels(const TrainOptions& options, int draws) {
  for (const auto& [name, input] : InputNames()) {
    PrintHeading(Cat("Trained on the enrolled images: --method ",
                     GetName(MethodNames(), options.method), " --input ", name,
                     options.from_scratch ? " --from-scratch" : ""));
    PrintStudioRows(input, options, draws);
  }
}

int Run(const std::string& part, int draws) {
  for (const char* name : {"orl", "yale", "lfw", "utkface", "fei", "models"}) {
    if (std::filesystem::exists(GetDataPath(name))) continue;
    std::cout << "Skipped: FACESPACE_TEST_DATA has no " << name << ".\n";
    return 0;
  }
  const auto method =
      std::ranges::find(MethodNames(), part, [](const auto& entry) { return entry.first; });
  if (draws < 1 || (part != "all" && part != "sface" && part != "stock" && part != "own" &&
                    method == MethodNames().end())) {
    std::cerr << "Usage: accuracy_bench [all|sface|stock|own|METHOD [DRAWS]]\n";
    return 2;
  }
  if (method != MethodNames().end()) {
    MeasureOwnModels({.method = method->second, .from_scratch = true}, draws);
    return 0;
  }
  if (part == "all" || part == "sface") MeasureSFace(draws);
  if (part == "sface") return 0;
  const HeldOutLfw lfw;
  if (part != "own") MeasureStock(lfw, draws);
  if (part == "stock") return 0;
  MeasureOwnModels({}, draws);
  PrintHeading("The same, starting from the stock recipe without those of LFW");
  lfw.PrintRows(TrainOptions{.base = lfw.model()}, draws);
  return 0;
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) try {
  int draws = facespace::kDraws;
  if (argc > 2 && !absl::SimpleAtoi(argv[2], &draws)) draws = 0;
  return facespace::Run(argc > 1 ? argv[1] : "all", draws);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
