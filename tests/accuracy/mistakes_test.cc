// Enrolment mistakes, shared names and changes of person, with the stock model through a server.

#include <algorithm>
#include <numeric>
#include <random>
#include <set>

#include "core/image/transform.h"
#include "tests/accuracy/draws.h"
#include "tests/accuracy/photo_sets.h"
#include "tests/core/locate/scenes.h"
#include "tests/service/sface.h"

namespace facespace {
namespace {

bool HasWarning(const v1::EnrollResponse& response, v1::Problem problem) {
  return std::ranges::contains(response.warnings(), problem, &v1::Advice::problem);
}

struct StudioCase {
  const char* set_name;  // A data set with ten images per person.
  bool uses_sface = false;
};

class Studio : public testing::TestWithParam<StudioCase> {
 protected:
  void SetUp() override {
    REQUIRE_DATA(GetParam().set_name);
    REQUIRE_DATA("models");
    server_.emplace(GetParam().uses_sface ? GetSFaceModel() : "");
    const PhotoSet set = ReadPhotoSet(GetParam().set_name);
    for (const std::vector<size_t>& images : GroupByLabel(set.images)) {
      photos_.emplace_back();
      for (const size_t i : images) photos_.back().push_back(ReadPhoto(set.images[i].path));
    }
  }

  int GetPersonCount() const { return static_cast<int>(photos_.size()); }

  v1::EnrollResponse Enroll(int subject, int person, int take, const std::string& gallery = "") {
    v1::EnrollRequest request = MakeEnrollRequest(Cat(subject), "", gallery);
    *request.mutable_input() = MakePixelInput(photos_[person][take]);
    return ValueOrThrow(server_->client().Enroll(request));
  }

  void DeleteFace(const v1::EnrollResponse& face) {
    v1::DeleteFaceRequest request;
    request.set_subject(face.subject());
    request.set_face_id(face.face_id());
    ValueOrThrow(server_->client().DeleteFace(request));
  }

  std::optional<TestServer> server_;
  std::vector<std::vector<DecodedImage>> photos_;
  std::mt19937 rng_{1};
};

// The wrong photo's owner is not enrolled, so only the subject's own spread can reveal it.
TEST_P(Studio, EnrollWarnsOfAWrongPerson) {
  const int member_count = GetPersonCount() / 2;
  Proportion right;
  std::array<Proportion, 10> wrong;  // By the number of enrolled photos.
  for (int take = 0; take < 10; ++take) {
    for (int person = 0; person < member_count; ++person) {
      if (take > 0) {
        const auto response = Enroll(person, member_count + rng_() % member_count, rng_() % 10);
        wrong[take].Add(HasWarning(response, v1::PROBLEM_UNLIKE_OWN_SUBJECT));
        DeleteFace(response);
      }
      const v1::EnrollResponse response = Enroll(person, person, take);
      right.Add(HasWarning(response, v1::PROBLEM_UNLIKE_OWN_SUBJECT) ||
                HasWarning(response, v1::PROBLEM_LOOKS_LIKE_ANOTHER_SUBJECT));
    }
  }
  Proportion all_wrong;
  std::cout << "right photos flagged: " << right.percent() << "%; wrong ones, by enrolled photos:";
  for (const Proportion& flagged : std::span(wrong).subspan(1)) {
    all_wrong = {all_wrong.hits + flagged.hits, all_wrong.count + flagged.count};
    std::cout << ' ' << flagged.percent();
  }
  std::cout << "; in all " << all_wrong.percent() << "%\n";
  EXPECT_LE(right.percent(), 2);
  EXPECT_GE(all_wrong.percent(), 80);
}

TEST_P(Studio, ReviewReportsAMisplacedFaceAndNotAMerge) {
  for (int person = 0; person < GetPersonCount(); ++person) {
    for (int take = 0; take < 9; ++take) Enroll(person, person, take);
  }
  Proportion found, merges, right;
  for (int person = 0; person < 40; ++person) {
    const v1::EnrollResponse misplaced = Enroll((person + 11) % GetPersonCount(), person, 9);
    const v1::ReviewGalleryResponse review = ValueOrThrow(server_->client().ReviewGallery());
    const bool is_found = std::ranges::contains(review.doubtful_faces(), misplaced.face_id(),
                                                &v1::ReviewGalleryResponse::DoubtfulFace::face_id);
    found.Add(is_found);
    merges.Add(!review.duplicates().empty());
    right = {right.hits + review.doubtful_faces_size() - (is_found ? 1 : 0),
             right.count + review.faces_checked() - 1};
    DeleteFace(misplaced);
  }
  std::cout << "misplaced faces found: " << found.hits << " of 40; merge advice: " << merges.hits
            << "; right photos flagged: " << right.percent() << "%\n";
  EXPECT_GE(found.percent(), 80);
  EXPECT_LE(merges.hits, 2);
  EXPECT_LE(right.percent(), 2);

  Proportion duplicates;
  for (int person = 0; person < 40; ++person) {
    const v1::EnrollResponse duplicate = Enroll(1000 + person, person, 9);
    const v1::ReviewGalleryResponse review = ValueOrThrow(server_->client().ReviewGallery());
    duplicates.Add(review.duplicates_size() == 1 &&
                   review.duplicates(0).other().subject() == Cat(1000 + person));
    DeleteFace(duplicate);
  }
  std::cout << "duplicates of one photo found: " << duplicates.hits << " of 40\n";
  EXPECT_GE(duplicates.percent(), 70);
}

// Each person in turn shows the same poses at the same position.
TEST_P(Studio, TrackFollowsAChangeOfPerson) {
  constexpr int kMemberCount = 20;
  for (int person = 0; person < kMemberCount; ++person) {
    for (const int take : {0, 2, 4}) Enroll(person, person, take);
  }
  const auto show_frame = [&](auto& stream, int person, int take) {
    v1::TrackRequest frame;
    *frame.mutable_input() = MakePixelInput(photos_[person][take]);
    stream.Write(frame);
    return stream.Read().value_or(v1::TrackResponse()).faces().at(0);
  };
  const auto is_named_in_three_frames = [&](auto& stream, int person) {
    return std::ranges::any_of(std::array{3, 5, 1}, [&](int take) {
      return show_frame(stream, person, take).subject() == Cat(person);
    });
  };
  Proportion inherited, same_track, named_in_time;
  for (int trial = 0; trial < 200; ++trial) {
    auto stream = server_->client().Track();
    const auto show = [&](int person, int take) { return show_frame(stream, person, take); };
    const auto show_member = [&](int person) {
      v1::IdentifiedFace face;
      for (const int take : {1, 3, 4}) face = show(person, take);
      return face;
    };
    const int member = trial % kMemberCount;
    const v1::IdentifiedFace before = show_member(member);
    ASSERT_EQ(before.subject(), Cat(member));
    const int stranger = kMemberCount + rng_() % (GetPersonCount() - kMemberCount);
    const v1::IdentifiedFace first = show(stranger, 4);
    same_track.Add(first.track_id() == before.track_id());
    bool has_name = first.subject() == before.subject();
    for (const int take : {3, 5, 2, 6})
      has_name |= show(stranger, take).subject() == before.subject();
    inherited.Add(has_name);

    show_member(member);
    const int next = (member + 1 + rng_() % (kMemberCount - 1)) % kMemberCount;
    const bool is_named = is_named_in_three_frames(stream, next);
    named_in_time.Add(is_named);
    if (!is_named) {
      auto new_stream = server_->client().Track();
      EXPECT_FALSE(is_named_in_three_frames(new_stream, next)) << "delayed by the earlier member";
    }
  }
  std::cout << "name inherited: " << inherited.percent()
            << "%; track continued: " << same_track.percent()
            << "%; next member named in three frames: " << named_in_time.percent() << "%\n";
  EXPECT_LE(inherited.percent(), 1);
  EXPECT_LE(same_track.percent(), 10);
  EXPECT_GE(named_in_time.percent(), 90);
}

TEST_P(Studio, LearningKeepsStrangersApartAndMembersNamed) {
  const auto identify = [&](int person, int take, bool learn) {
    v1::IdentifyRequest request;
    *request.mutable_input() = MakePixelInput(photos_[person][take]);
    request.set_learn(learn);
    return ValueOrThrow(server_->client().Identify(request)).faces().at(0);
  };
  std::vector<float> thresholds;
  for (int person = 0; person < 10; ++person) Enroll(person, person, 4);
  thresholds.reserve(10);
  for (int person = 0; person < 10; ++person)
    thresholds.push_back(identify(person, 3, false).threshold());
  std::set<std::string> names;
  for (int person = 10; person < GetPersonCount(); ++person) {
    const v1::IdentifiedFace face = identify(person, 4, true);
    if (face.has_subject()) continue;
    EXPECT_TRUE(names.insert(face.learned_as()).second) << person;
  }
  for (int person = 0; person < 10; ++person) {
    EXPECT_EQ(identify(person, 3, false).threshold(), thresholds[person]);
  }
}

TEST_P(Studio, OnePhotoNamesOneFaceOrItsMirrorImage) {
  Enroll(0, 0, 4);
  const auto count_named = [&](const GreyImage& left, const GreyImage& right) {
    GreyImage photo = MakeBlankImage({left.width + right.width + 60, left.height + 40}, 90);
    Paste(left, 20, 20, photo);
    Paste(right, left.width + 40, 20, photo);
    v1::IdentifyRequest request;
    *request.mutable_input() = MakePixelInput({photo, {}});
    request.mutable_input()->clear_face();
    request.mutable_thresholds()->set_false_match_rate(0.99);
    const auto response = ValueOrThrow(server_->client().Identify(request));
    return std::ranges::count_if(response.faces(), &v1::IdentifiedFace::has_subject);
  };
  EXPECT_EQ(count_named(photos_[0][4].image, Mirror(photos_[0][4].image)), 2);
  for (int person = 1; person < GetPersonCount(); ++person) {
    EXPECT_EQ(count_named(photos_[person][4].image, photos_[0][4].image), 1) << person;
  }
}

TEST_P(Studio, EnrollWarnsOfACoveredFace) {
  const PhotoSet set = ReadPhotoSet(GetParam().set_name);
  for (const Defect defect : {Defect::kNone, Defect::kMask, Defect::kSunglasses}) {
    Proportion warned;
    for (size_t i = 0; i < set.images.size(); i += 3) {
      v1::EnrollRequest request = MakeEnrollRequest(Cat(i), "");
      *request.mutable_input() = MakePixelInput(ReadPhoto(set.images[i].path, defect));
      const auto response = server_->client().Enroll(request);
      if (response.ok()) warned.Add(HasWarning(*response, v1::PROBLEM_COVERED));
    }
    EXPECT_NEAR(warned.percent(), defect == Defect::kNone ? 0 : 100, 3) << static_cast<int>(defect);
  }
}

INSTANTIATE_TEST_SUITE_P(
    Models, Studio, testing::Values(StudioCase{"orl"}, StudioCase{"fei"}, StudioCase{"fei", true}),
    [](const auto& info) {
      return Cat(info.param.set_name, info.param.uses_sface ? "_sface" : "_stock");
    });

TEST(ShippedModels, WarnOfTheReportedMask) {
  REQUIRE_DATA("models");
  REQUIRE_DATA("formats");
  v1::EnrollRequest request = MakeEnrollRequest("masked", "");
  *request.mutable_input() = MakePixelInput(ReadPhoto(GetDataPath("formats/reported/mask.jpg")));
  for (const std::string& model : {std::string(), GetSFaceModel()}) {
    const TestServer server(model);
    EXPECT_TRUE(HasWarning(ValueOrThrow(server.client().Enroll(request)), v1::PROBLEM_COVERED));
  }
}

}  // namespace
}  // namespace facespace
