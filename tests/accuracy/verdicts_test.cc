// The figures of docs/verdicts.md. Those of LFW need a model without its people: see
// accuracy_bench.

#include "core/base/file.h"
#include "core/gallery/track.h"
#include "core/image/transform.h"
#include "core/search/index.h"
#include "core/stock/stock_model.h"
#include "core/train/methods/cross_validate.h"
#include "core/train/synthetic/render.h"
#include "proto/limits.h"
#include "tests/accuracy/draws.h"
#include "tests/core/train/methods/synthetic_dataset.h"

namespace facespace {
namespace {

std::shared_ptr<const Model> ParseStockModel() {
  return ValueOrThrow(Model::Parse(StockModelBytes()));
}

std::string ReadImageBytes(const std::filesystem::path& path) {
  return ValueOrThrow(ReadFile(path, kMaxImageBytes));
}

void ExpectFewFalseMatches(const VerdictRates& rates) {
  EXPECT_LE(rates.strangers_named.percent(), 3);
  EXPECT_LE(rates.misnamed.percent(), 1);
  EXPECT_LE(rates.impostors_accepted.percent(), 0.3);
}

TEST(StockModel, IsSmallAndTakesPhotos) {
  EXPECT_LE(StockModelBytes().size(), 10'000'000);
  EXPECT_EQ(ParseStockModel()->input_kind(), InputKind::kPhoto);
  EXPECT_EQ(ParseStockModel()->matching().dimensions, 128);
}

TEST(StockModel, RanksPeopleFirstFromOnePhotoThroughTheServer) {
  for (const auto& [name, min_percent] : {std::pair("orl", 95), {"yale", 92}}) {
    REQUIRE_DATA(name);
    const TestServer server("");
    const std::vector<LabelledImage> images = ValueOrThrow(ReadDataset(GetDataPath(name))).images;
    const std::vector<std::vector<size_t>> people = GroupByLabel(images);
    for (const std::vector<size_t>& own : people) {
      ValueOrThrow(server.client().Enroll(
          MakeEnrollRequest(images[own[0]].label, ReadImageBytes(images[own[0]].path))));
    }
    Proportion right;
    for (const std::vector<size_t>& own : people) {
      for (const size_t i : std::span(own).subspan(1)) {
        const auto answer = ValueOrThrow(
            server.client().Identify(MakeIdentifyRequest(ReadImageBytes(images[i].path), 1)));
        right.Add(!answer.faces().empty() &&
                  answer.faces(0).candidates(0).subject() == images[i].label);
      }
    }
    EXPECT_GE(right.percent(), min_percent) << name;
  }
}

TEST(StockModel, NamesYalesMembersAndNotItsStrangers) {
  REQUIRE_DATA("yale");
  const TrainingSet yale = LoadFaces("yale", InputKind::kPhoto);
  ASSERT_EQ(yale.size(), 165);
  const VerdictRates rates = RunDraws({&yale, 7}, StockModelBytes());
  ExpectFewFalseMatches(rates);
  EXPECT_GE(rates.named.percent(), 55);
  EXPECT_EQ(RunDraws<ServerRecognizer>({&yale, 7}, StockModelBytes(), 1),
            RunDraws({&yale, 7}, StockModelBytes(), 1));
}

TEST(StockModel, HoldsItsRatesOnOrlAloneAndInACrowd) {
  REQUIRE_DATA("orl");
  REQUIRE_DATA("lfw");
  const TrainingSet orl = LoadFaces("orl", InputKind::kPhoto);
  ASSERT_EQ(orl.size(), 400);
  Dataset lfw = ValueOrThrow(ReadDataset(GetDataPath("lfw")));
  lfw.images.resize(300);
  const TrainingSet distractors = LoadFaces(lfw, InputKind::kPhoto);
  for (const GalleryPlan& plan :
       {GalleryPlan{&orl, 1}, {&orl, 5}, {&orl, 20}, {&orl, 5, &distractors}}) {
    SCOPED_TRACE(Cat(plan.people, plan.distractors != nullptr ? " in a crowd" : ""));
    const VerdictRates rates = RunDraws(plan, StockModelBytes());
    ExpectFewFalseMatches(rates);
    EXPECT_GE(rates.named.percent(), plan.people == 20 ? 90 : 85);
    EXPECT_GE(rates.claims_accepted.percent(), 80);
  }
}

// A track shows one person's photos in a random order for 100 frames.
TEST(StockModel, SeldomNamesAStrangerInAnyFrameOfATrack) {
  REQUIRE_DATA("yale");
  const TrainingSet yale = LoadFaces("yale", InputKind::kPhoto);
  const auto model = ParseStockModel();
  const std::vector<Projection> faces = ProjectAll(*model, yale);
  const Groups people = GroupBy(yale);
  Rng rng{1};
  Proportion by_track, by_frame, members;
  for (int seed = 0; seed < kDraws; ++seed) {
    const Draw draw = DrawGallery(yale, 7, seed);
    GalleryWriter writer(model);
    std::vector<std::vector<size_t>> tracks = people.members;
    for (size_t member = 0; member < draw.enrolled.size(); ++member) {
      for (const size_t i : draw.enrolled[member])
        writer.Add(people.of[i] + 1, i + 1, faces[i].weights);
      tracks[people.of[draw.members[member][0]]] = draw.members[member];
    }
    const auto gallery = writer.Publish();
    for (SubjectId subject = 1; subject <= people.count(); ++subject) {
      const std::vector<size_t>& photos = tracks[subject - 1];
      FaceTracker tracker;
      bool ever = false, any_frame = false;
      SubjectId last = 0;
      for (int frame = 0; frame < 100; ++frame) {
        const auto& weights =
            faces[photos[static_cast<size_t>(rng.NextUniform(0, 1000)) % photos.size()]].weights;
        const std::array frame_faces{ObservedFace{{0, 0, 50, 50}, weights}};
        const Decision decision =
            tracker.Update(*gallery, frame_faces, {}, frame / 10.0)[0].decision;
        last = decision.match.value_or(Candidate()).subject;
        ever = ever || last != 0;
        any_frame = any_frame || gallery->Identify(weights, {}).match;
      }
      if (gallery->index().GetFaces(subject).empty()) {
        by_track.Add(ever);
        by_frame.Add(any_frame);
      } else {
        members.Add(last == subject);
      }
    }
  }
  std::cout << "strangers ever named: " << by_track.percent() << "% by track, "
            << by_frame.percent()
            << "% by single frames; members named at the end: " << members.percent() << "%\n";
  EXPECT_LE(by_track.percent(), 1);
  EXPECT_GE(members.percent(), 50);
}

TEST(OwnModel, HoldsTheStockModelsRatesFromOnePersonUp) {
  REQUIRE_DATA("orl");
  REQUIRE_DATA("yale");
  const TrainingSet orl = LoadFaces("orl", InputKind::kAligned);
  const TrainingSet yale = LoadFaces("yale", InputKind::kAligned);
  for (const GalleryPlan& plan : {GalleryPlan{&orl, 1}, {&orl, 5}, {&orl, 20}, {&yale, 7}}) {
    SCOPED_TRACE(plan.people);
    const VerdictRates rates = RunDraws(plan, TrainOptions{}, 8);
    ExpectFewFalseMatches(rates);
    EXPECT_GE(rates.named.percent(), plan.people == 7 ? 60 : 85);
  }
  EXPECT_EQ(RunDraws<ServerRecognizer>({&orl, 1}, TrainOptions{}, 1),
            RunDraws({&orl, 1}, TrainOptions{}, 1));
}

TEST(OwnModel, FromScratchNamesFewStrangersToo) {
  REQUIRE_DATA("orl");
  const TrainingSet orl = LoadFaces("orl", InputKind::kAligned);
  for (const size_t people : {5, 20}) {
    SCOPED_TRACE(people);
    const VerdictRates rates = RunDraws({&orl, people}, TrainOptions{.from_scratch = true}, 8);
    ExpectFewFalseMatches(rates);
    EXPECT_GE(rates.named.percent(), 70);
  }
}

TEST(OwnModel, StartsFromTheStockModelOnlyWhereThatKnowsThePeople) {
  REQUIRE_DATA("orl");
  REQUIRE_DATA("yaleb");
  const auto adapted = [](const TrainingSet& set, TrainOptions options = {}) {
    options.calibrate = false;
    return ValueOrThrow(Model::Parse(ValueOrThrow(Train(SamplePeople(set, 40, 4), options)).bytes))
        ->adapted();
  };
  const TrainingSet orl = LoadFaces("orl", InputKind::kAligned);
  EXPECT_TRUE(adapted(orl));
  EXPECT_TRUE(adapted(LoadFaces("orl", InputKind::kPhoto)));
  EXPECT_FALSE(adapted(orl, {.from_scratch = true}));
  EXPECT_FALSE(adapted(orl, {.components = 20}));
  EXPECT_FALSE(adapted(LoadFaces("yaleb/subset1", InputKind::kAligned))) << "tight crops";
  EXPECT_FALSE(adapted(MakeSyntheticDataset(8, 3, 0, [](int person, int take) {
    return MakeRenderParams(person, take, {92, 112});
  }))) << "drawings";
  std::vector<Example> halves(40, {"first"});
  std::fill_n(halves.begin(), 20, Example{"second"});
  EXPECT_FALSE(adapted({halves, [&](size_t i) { return orl.Read(10 * i); }})) << "not people";
}

Proportion MeasureFaceAcceptance(const Model& model, const TrainingSet& set) {
  Proportion faces;
  for (const Projection& projection : ProjectAll(model, set)) faces.Add(projection.fit->is_face());
  return faces;
}

// Patterns, blanks, and each photo without people at three scales.
TrainingSet MakeNonFaces(InputKind input) {
  std::vector<GreyImage> images(40);
  for (int i = 0; i < 40; ++i) images[i] = RenderPattern(i, kCropSize);
  for (const int level : {0, 128, 255}) images.push_back(MakeBlankImage(kCropSize, level));
  for (const auto& file : std::filesystem::directory_iterator(GetDataPath("nonface"))) {
    const absl::StatusOr<GreyImage> photo = DecodeImage(ReadImageBytes(file.path()));
    if (!photo.ok()) continue;
    for (const int part : {1, 2, 4}) {
      const Box box{0, 0, photo->width / part, photo->height / part};
      images.push_back(Resize(CropImage(*photo, box), kCropSize));
    }
  }
  std::vector<Crop> crops;
  crops.reserve(images.size());
  for (GreyImage& image : images) {
    crops.push_back({std::move(image),
                     input == InputKind::kPhoto ? MakeTestPattern().landmarks : std::nullopt});
  }
  return {std::vector<Example>(images.size()), std::move(crops)};
}

TEST(FaceTest, PassesNewFacesAndRefusesOtherPictures) {
  for (const char* name : {"orl", "yale", "yaleb", "nonface"}) REQUIRE_DATA(name);
  const auto check = [](const Model& model, const TrainingSet& set, const std::string& what,
                        int min_percent) {
    const double faces = MeasureFaceAcceptance(model, set).percent();
    const double others = MeasureFaceAcceptance(model, MakeNonFaces(model.input_kind())).percent();
    std::cout << what << ": " << faces << "% of faces pass, and " << others
              << "% of other pictures\n";
    EXPECT_GE(faces, min_percent);
    EXPECT_LE(others, 2);
  };
  check(*ParseStockModel(), LoadFaces("orl", InputKind::kPhoto), "stock on orl", 99);
  check(*ParseStockModel(), LoadFaces("yale", InputKind::kPhoto), "stock on yale", 99);
  const TrainingSet orl = LoadFaces("orl", InputKind::kAligned);
  check(*ValueOrThrow(Model::Parse(ValueOrThrow(Train(SampleImages(orl, 1), {})).bytes)), orl,
        "one image", 99);
  // Half of the people train. In subset 5 the lamp is beside or behind the head.
  for (const auto& [trained, probed, min_percent] : {std::tuple("orl", "orl", 99),
                                                     {"yale", "yale", 99},
                                                     {"yaleb/subset1", "yaleb/subset4", 99},
                                                     {"yaleb/subset1", "yaleb/subset5", 93}}) {
    const TrainingSet seen = SplitSet(LoadFaces(trained, InputKind::kAligned), 2)[0].seen;
    const TrainingSet unseen = SplitSet(LoadFaces(probed, InputKind::kAligned), 2)[0].held_out;
    check(*ValueOrThrow(Model::Parse(ValueOrThrow(Train(seen, {.from_scratch = true})).bytes)),
          unseen, probed, min_percent);
  }
}

}  // namespace
}  // namespace facespace
