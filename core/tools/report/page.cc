#include "core/tools/report/page.h"

#include <algorithm>
#include <set>

#include "absl/strings/escaping.h"
#include "absl/strings/str_format.h"
#include "core/base/unicode.h"
#include "core/image/codec.h"
#include "core/image/transform.h"
#include "core/tools/chart/chart.h"
#include "core/train/dataset/table.h"
#include "core/train/eval/format.h"
#include "proto/errors.h"

namespace facespace {
namespace embedded {
std::string_view ReportTemplate();
std::string_view PictureTemplate();
}  // namespace embedded

namespace {

// The template escapes every value.
using Fields = kainjow::mustache::object;
using Items = kainjow::mustache::list;

constexpr int kPictureSidePx = 160;
constexpr int kShownEigenfaces = 15;
constexpr size_t kShownReconstructions = 3;
constexpr size_t kShownConfusions = 12;
constexpr size_t kShownSkipped = 100;

std::string Base64(const std::string& bytes) { return absl::Base64Escape(bytes); }

Fields MakeImageFields(const GreyImage& image, const std::string& caption,
                       const std::string& detail = "") {
  const double scale = std::min(1.0, 1.0 * kPictureSidePx / std::max(image.width, image.height));
  const Size size{std::max<int>(1, image.width * scale), std::max<int>(1, image.height * scale)};
  return {{"png", Base64(EncodePng(Resize(image, size)))},
          {"caption", EscapeForTerminal(caption)},
          {"detail", EscapeForTerminal(detail)}};
}

Fields MakeMeasureFields(const Measure& measure) {
  const Rate& rate = measure.rate;
  return {{"title", measure.title},
          {"value", FormatPercent(rate.value)},
          {"interval", FormatInterval(rate)},
          {"count", rate.total > 0 ? Cat(rate.count, " of ", rate.total) : ""}};
}

void AddMeasures(const Evaluation& result, Fields& page) {
  Items measures, tiles;
  for (const Measure& measure : result.measures) {
    measures.emplace_back(MakeMeasureFields(measure));
    for (const char* key : {"rank1", "accuracy", "equalErrorRate", "membersNamed", "strangersNamed",
                            "trueClaimsAccepted"}) {
      if (measure.key == key) tiles.push_back(measures.back());
    }
  }
  page.insert({{"measures", measures}, {"tiles", tiles}, {"headline", result.measures[0].title}});
}

void AddMethods(const MethodComparison& comparison, Fields& page) {
  Chart roc{"ROC", "True claims accepted as the threshold lets more impostors in.",
            "Impostors accepted", "True claims accepted", Axis::kLogFractions};
  Chart ranks{"Rank curve", "Members whose own subject is among the nearest few.", "Rank",
              "Members found"};
  std::vector<std::pair<double, Fields>> rows;
  Items failures;
  for (const auto& [name, evaluation, seconds] : comparison.methods) {
    if (!evaluation.ok()) {
      failures.emplace_back(Fields{
          {"name", name}, {"why", EscapeForTerminal(FromAbsl(evaluation.status().message()))}});
      continue;
    }
    const int colour = static_cast<int>(rows.size());
    const Rate& headline = evaluation->measures[0].rate;
    const Rate* equal_error_rate = evaluation->Find("equalErrorRate");
    Fields row = MakeMeasureFields(evaluation->measures[0]);
    row.insert(
        {{"name", name},
         {"colour", Cat(colour)},
         {"low", Cat(100 * headline.low)},
         {"spread", Cat(100 * (headline.high - headline.low))},
         {"share", Cat(100 * headline.value)},
         {"equal", equal_error_rate != nullptr ? FormatPercent(equal_error_rate->value) : "-"},
         {"weights", Cat(evaluation->dimensions)},
         {"seconds", absl::StrFormat("%.1f", seconds)}});
    rows.emplace_back(headline.value, std::move(row));
    roc.series.push_back({colour, name, {}});
    for (const RocPoint& point : evaluation->roc) {
      roc.series.back().points.emplace_back(point.false_match_rate, point.true_match_rate);
    }
    ranks.series.push_back({colour, name, {}});
    for (const Rate& rate : evaluation->ranks) {
      ranks.series.back().points.emplace_back(ranks.series.back().points.size() + 1, rate.value);
    }
  }
  std::ranges::stable_sort(rows, std::greater(), &std::pair<double, Fields>::first);
  Items methods;
  for (const auto& [value, row] : rows) methods.emplace_back(row);
  page.insert({{"methods", methods},
               {"failures", failures},
               {"roc", MakeChartData(roc)},
               {"ranks", MakeChartData(ranks)}});
}

Fields MakeSpaceFields(const FaceSpace& space) {
  Items pictures = {MakeImageFields(space.MeanImage(), "mean")};
  Series variance{0, "variance", {}};
  double cumulative_variance = 0;
  int components_for_95_percent = 0;
  for (int i = 0; i < space.components(); ++i) {
    const double fraction = space.eigenvalues[i] / space.total_variance;
    if (i < kShownEigenfaces)
      pictures.emplace_back(
          MakeImageFields(space.EigenfaceImage(i), Cat(i + 1), FormatPercent(fraction)));
    if (cumulative_variance < 0.95) components_for_95_percent = i + 1;
    cumulative_variance = std::min(1.0, cumulative_variance + fraction);
    variance.points.emplace_back(i + 1, cumulative_variance);
  }
  const std::string caption =
      cumulative_variance >= 0.95
          ? Cat(components_for_95_percent, " components hold 95% of the variance.")
          : Cat(components_for_95_percent, " components hold ", FormatPercent(cumulative_variance),
                " of the variance.");
  return {{"pictures", pictures},
          {"variance",
           MakeChartData(
               {"Variance", caption, "Components", "Variance kept", Axis::kCounts, {variance}})}};
}

// Uses held-out images, if the protocol has any.
absl::StatusOr<Items> MakeReconstructionRows(const EvaluationSet& evaluation_set,
                                             const Model& model) {
  std::vector<size_t> images = evaluation_set.protocol().members;
  for (const ImagePair& pair : evaluation_set.protocol().pairs) images.push_back(pair.first);
  const int max_components = model.face_spaces()[0].components();
  std::set<int> shown;
  Items rows;
  for (const size_t image : images) {
    if (shown.size() == kShownReconstructions) break;
    if (!evaluation_set.usable(image) || !shown.insert(evaluation_set.person(image)).second)
      continue;
    FS_ASSIGN_OR_RETURN(const Crop crop, evaluation_set.Read(image));
    Items pictures;
    for (const int count : {1, 3, 10, 25, 50, 100, kAllComponents}) {
      FS_ASSIGN_OR_RETURN(const Reconstruction reconstruction,
                          model.Reconstruct(crop, std::min(count, max_components)));
      if (pictures.empty())
        pictures.emplace_back(
            MakeImageFields(reconstruction.face, evaluation_set.image(image).label, "original"));
      pictures.emplace_back(
          MakeImageFields(reconstruction.reconstruction, Cat(reconstruction.components),
                          absl::StrFormat("error %.4g", reconstruction.mean_squared_error)));
      if (count >= max_components) break;
    }
    rows.emplace_back(Fields{{"pictures", pictures}});
  }
  return rows;
}

absl::Status AddConfusions(const EvaluationSet& evaluation_set, const Evaluation& result,
                           Fields& page) {
  Items cards;
  std::string csv = "\uFEFFimage,subject,other_image,other_subject\n";
  for (const Confusion& confusion : result.confusions) {
    Items pictures;
    for (const size_t index : {confusion.probe, confusion.other}) {
      const LabelledImage& image = evaluation_set.image(index);
      csv += Cat(FormatCell(image.path.string()), ",", FormatCell(image.label), ",");
      if (cards.size() == kShownConfusions) continue;
      FS_ASSIGN_OR_RETURN(const Crop crop, evaluation_set.Read(index));
      pictures.emplace_back(MakeImageFields(crop.image, image.label, image.path.filename()));
    }
    csv.back() = '\n';
    if (!pictures.empty()) cards.emplace_back(Fields{{"pictures", pictures}});
  }
  page.insert({{"confusions", cards},
               {"confused", !cards.empty()},
               {"confusion_count", Cat(result.confusions.size())},
               {"confusions_csv", Base64(csv)}});
  return absl::OkStatus();
}

void AddSkipped(std::span<const SkippedFile> skipped, Fields& page) {
  Items files;
  for (const SkippedFile& file : skipped.first(std::min(skipped.size(), kShownSkipped))) {
    files.emplace_back(Fields{{"path", EscapeForTerminal(file.path.string())},
                              {"why", EscapeForTerminal(file.reason)}});
  }
  if (!files.empty())
    page.emplace("skipped", Fields{{"files", files}, {"count", Cat(skipped.size())}});
}

}  // namespace

absl::StatusOr<std::string> RenderReport(std::string_view data_name,
                                         const EvaluationSet& evaluation_set,
                                         const MethodComparison& comparison) {
  const Evaluation& result = comparison.main();
  Fields page = {{"data", EscapeForTerminal(data_name)},
                 {"protocol", evaluation_set.protocol().description},
                 {"sizes", DescribeSizes(evaluation_set)},
                 {"method", EscapeForTerminal(result.model->method())},
                 {"weights", Cat(result.dimensions)},
                 {"pairs", !evaluation_set.protocol().pairs.empty()},
                 {"picture", Partial(embedded::PictureTemplate())}};
  AddMeasures(result, page);
  AddMethods(comparison, page);
  FS_RETURN_IF_ERROR(AddConfusions(evaluation_set, result, page));
  AddSkipped(evaluation_set.skipped(), page);
  if (comparison.illustrated_model && !comparison.illustrated_model->face_spaces().empty()) {
    Fields space = MakeSpaceFields(comparison.illustrated_model->face_spaces()[0]);
    FS_ASSIGN_OR_RETURN(const Items rows,
                        MakeReconstructionRows(evaluation_set, *comparison.illustrated_model));
    space.insert(
        {{"reconstructions", rows}, {"own", comparison.illustrated_model == result.model}});
    page.emplace("space", std::move(space));
  }
  return FillTemplate(embedded::ReportTemplate(), std::move(page));
}

}  // namespace facespace
