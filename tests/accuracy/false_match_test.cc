// False-match rates within groups, at default settings and through a server. These are the figures
// of the model cards.

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>

#include "absl/strings/str_format.h"
#include "core/base/hash.h"
#include "core/model/model_file.h"
#include "core/stock/stock_model.h"
#include "core/train/methods/recalibrate.h"
#include "tests/accuracy/draws.h"
#include "tests/accuracy/photo_sets.h"
#include "tests/service/sface.h"

namespace facespace {
namespace {

constexpr size_t kGallerySizes[] = {1, 5, 25};

struct ImpostorRates {
  Proportion compare;
  Proportion verify;
  std::array<Proportion, std::size(kGallerySizes)> identify;
};

// Draws galleries with one photo per person, and probes each with photos of other people.
class ImpostorTrials {
 public:
  explicit ImpostorTrials(const Client& client) : client_(client) {}

  ImpostorRates Run(const PeopleInputs& people) {
    ImpostorRates rates;
    for (size_t i = 0; i < std::size(kGallerySizes); ++i) {
      // Yale has too few people for the largest gallery.
      RunGalleries(people, std::min(kGallerySizes[i], people.size() - 3), rates.identify[i], rates);
    }
    return rates;
  }

 private:
  static constexpr int kDrawCount = 60;
  static constexpr size_t kProbesPerDraw = 40;

  void RunGalleries(const PeopleInputs& people, size_t size, Proportion& named,
                    ImpostorRates& rates) {
    std::vector<size_t> order(people.size());
    std::ranges::iota(order, 0);
    const auto choose_photo = [&](size_t index) -> const v1::Input& {
      return people[order[index]][rng_() % people[order[index]].size()];
    };
    v1::EnrollBatch enrollments;
    v1::IdentifyBatch probes;
    for (int draw = 0; draw < kDrawCount; ++draw) {
      std::ranges::shuffle(order, rng_);
      const std::string gallery = Cat(++gallery_count_);
      for (size_t i = 0; i < size; ++i) {
        v1::EnrollRequest& request = *enrollments.add_items() =
            MakeEnrollRequest(Cat(i), "", gallery);
        *request.mutable_input() = choose_photo(i);
      }
      for (size_t i = 0; i < kProbesPerDraw; ++i) {
        v1::IdentifyRequest& request = *probes.add_items() = MakeIdentifyRequest("", 0, gallery);
        *request.mutable_input() = choose_photo(size + i % (people.size() - size));
      }
    }
    enrollments.set_all_or_nothing(true);
    ValueOrThrow(client_.EnrollBatch(enrollments));
    const v1::IdentifyBatchResponse identified = ValueOrThrow(client_.IdentifyBatch(probes));
    for (int i = 0; i < probes.items_size(); ++i) {
      named.Add(identified.items(i).response().faces().at(0).has_subject());
      if (i % 2 == 1) continue;
      const v1::EnrollRequest& enrolled =
          enrollments.items(i / kProbesPerDraw * size + i / 2 % size);
      v1::VerifyRequest claim;
      claim.set_gallery(enrolled.gallery());
      claim.set_subject(enrolled.subject());
      *claim.mutable_input() = probes.items(i).input();
      rates.verify.Add(ValueOrThrow(client_.Verify(claim)).verdict() == v1::VERDICT_MATCH);
      v1::CompareRequest pair;
      *pair.mutable_first() = enrolled.input();
      *pair.mutable_second() = claim.input();
      rates.compare.Add(ValueOrThrow(client_.Compare(pair)).verdict() == v1::VERDICT_MATCH);
    }
  }

  const Client& client_;
  std::mt19937 rng_{1};
  int gallery_count_ = 0;
};

void ExpectPromisedRates(const std::string& name, const ImpostorRates& rates) {
  SCOPED_TRACE(name);
  absl::PrintF("%-16s Compare %.2f  Verify %.2f  Identify %.2f %.2f %.2f\n", name,
               rates.compare.percent(), rates.verify.percent(), rates.identify[0].percent(),
               rates.identify[1].percent(), rates.identify[2].percent());
  EXPECT_LE(rates.compare.percent(), 0.3);
  EXPECT_LE(rates.verify.percent(), 0.3);
  for (const Proportion& named : rates.identify) EXPECT_LE(named.percent(), 2);
}

std::vector<PhotoSet> ReadAllGroups() {
  std::vector<PhotoSet> sets = ReadUtkFaceTestGroups();
  for (const char* name : {"orl", "yale", "fei"}) sets.push_back(ReadPhotoSet(name));
  // Strangers who also share a pose are the hardest.
  PhotoSet one_pose{"fei, one pose", {}};
  for (const std::vector<size_t>& images : GroupByLabel(sets.back().images)) {
    one_pose.images.push_back(sets.back().images[images[4]]);
  }
  sets.push_back(std::move(one_pose));
  return sets;
}

class FalseMatches : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* name : {"utkface", "fei", "orl", "yale", "models"}) REQUIRE_DATA(name);
  }
};

class FalseMatchesWithDefect : public FalseMatches,
                               public testing::WithParamInterface<std::tuple<bool, Defect>> {};

TEST_P(FalseMatchesWithDefect, StayWithinTheRateInEveryGroup) {
  const auto [uses_sface, defect] = GetParam();
  const TestServer server(uses_sface ? GetSFaceModel() : "");
  ImpostorTrials trials(server.client());
  for (const PhotoSet& set : ReadAllGroups()) {
    ExpectPromisedRates(set.name, trials.Run(ProjectPhotoSet(server.client(), set, defect)));
  }
}

std::string GetDefectName(const testing::TestParamInfo<std::tuple<bool, Defect>>& info) {
  return Cat(std::get<0>(info.param) ? "SFace" : "Stock",
             std::array{"", "Mask", "Sunglasses", "Blur"}[info.index % 4]);
}

INSTANTIATE_TEST_SUITE_P(Models, FalseMatchesWithDefect,
                         testing::Combine(testing::Bool(),
                                          testing::Values(Defect::kNone, Defect::kMask,
                                                          Defect::kSunglasses, Defect::kBlur)),
                         GetDefectName);

TEST_F(FalseMatches, WeightsGetTheDecisionOfTheirImage) {
  const TestServer server("");
  PhotoSet set = ReadPhotoSet("orl");
  set.images = {set.images[0], set.images[10]};
  const PeopleInputs people = ProjectPhotoSet(server.client(), set, Defect::kSunglasses);
  v1::CompareRequest by_weights;
  *by_weights.mutable_first() = people.at(0)[0];
  *by_weights.mutable_second() = people.at(1)[0];
  v1::CompareRequest by_image;
  *by_image.mutable_first() = MakePixelInput(ReadPhoto(set.images[0].path, Defect::kSunglasses));
  *by_image.mutable_second() = MakePixelInput(ReadPhoto(set.images[1].path, Defect::kSunglasses));
  EXPECT_EQ(ValueOrThrow(server.client().Compare(by_weights)).threshold(),
            ValueOrThrow(server.client().Compare(by_image)).threshold());
}

// Rewrites a model as the first release wrote it: format 1, without a cohort or a quality model.
std::string ConvertToFormatOne(const std::string& bytes) {
  Spec spec = ValueOrThrow(ReadModelFile(bytes));
  spec.mutable_calibration()->clear_cohort();
  spec.mutable_calibration()->clear_quality();
  v1::ModelFile file;
  EXPECT_TRUE(file.ParseFromString(bytes));
  file.set_format_version(1);
  file.set_spec(spec.SerializeAsString());
  file.set_checksum(ComputeSha256(file.spec()));
  return file.SerializeAsString();
}

TEST_F(FalseMatches, StayWithinTheRateUnderAnAdaptedModelOfFormatOne) {
  for (const char* training : {"orl", "fei"}) {
    const TrainingSet set = SamplePeople(LoadFaces(training, InputKind::kPhoto), 100, 5);
    const TestServer server(ConvertToFormatOne(ValueOrThrow(Train(set, {})).bytes));
    ImpostorTrials trials(server.client());
    for (const PhotoSet& group : ReadAllGroups()) {
      if (group.name != "adult-asian" && group.name != "age-0-3" && group.name != "fei, one pose")
        continue;
      for (const Defect defect : {Defect::kNone, Defect::kMask}) {
        ExpectPromisedRates(Cat(training, ": ", group.name),
                            trials.Run(ProjectPhotoSet(server.client(), group, defect)));
      }
    }
  }
}

TEST_F(FalseMatches, StayWithinTheRateAfterCalibrationOnOtherPeopleOfTheGroup) {
  const std::vector<LabelledImage> fei = ReadPhotoSet("fei").images;
  const std::vector<LabelledImage> infants = ReadUtkFaceTestGroups().at(5).images;
  for (const auto& [images, used_count] :
       {std::pair(&fei, 30), {&fei, 200}, {&fei, 300}, {&infants, 130}}) {
    const auto middle = images->begin() + used_count;
    const TrainingSet used = LoadFaces({{images->begin(), middle}, {}}, InputKind::kPhoto);
    const TestServer server(ValueOrThrow(Recalibrate(StockModelBytes(), used)));
    const PeopleInputs others = ProjectPhotoSet(server.client(), {"", {middle, images->end()}});
    ExpectPromisedRates(Cat(used_count, " images"), ImpostorTrials(server.client()).Run(others));
  }
}

}  // namespace
}  // namespace facespace
