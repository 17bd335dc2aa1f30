// The choice of a list's columns, and its metadata.

#include "core/train/dataset/list.h"

#include <fstream>

#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using testing::ElementsAre;
using testing::Field;
using testing::Pair;

class ImageListTest : public testing::Test {
 protected:
  ImageListTest() {
    for (const char* name : {"1.jpg", "2.jpg", "3.jpg", "4.jpg"})
      std::ofstream(directory_ / name) << name;
  }

  absl::StatusOr<ImageList> Read(const std::string& text, ListOptions options = {}) {
    std::ofstream(directory_ / "list.csv") << text;
    options.read_metadata = true;
    return ReadImageList(directory_ / "list.csv", options);
  }

  // "FILE=LABEL" for each image.
  std::string ReadLabels(const std::string& text, const ListOptions& options = {}) {
    std::string labels;
    for (const LabelledImage& image : ValueOrThrow(Read(text, options)).dataset.images) {
      labels += Cat(labels.empty() ? "" : " ", image.path.filename().string(), "=", image.label);
    }
    return labels;
  }

  const TempDir directory_;
};

TEST_F(ImageListTest, AnAmbiguousSubjectColumnIsRefusedByName) {
  for (const auto& [header, names] : std::vector<std::pair<std::string, std::string>>{
           {"Photo,Department,Full Name\n", R"("Department", "Full Name")"},
           {"Photo,Class,Name\n", R"("Class", "Name")"},
           {"Photo,Name,Surname\n", R"("Name", "Surname")"},
           {"Photo,Name,Name\n", "\"Name (column 2)\", \"Name (column 3)\""},
           {"", R"("column 2", "column 3")"}}) {
    EXPECT_TRUE(
        FailsWith(Read(header + "1.jpg,Sales,Ada\n2.jpg,IT,Bob\n"), v1::DATA_INVALID, names));
    EXPECT_EQ(ReadLabels(header + "1.jpg,Sales,Ada\n2.jpg,IT,Bob\n", {.subject_column = "3"}),
              "1.jpg=Ada 2.jpg=Bob");
  }
}

TEST_F(ImageListTest, AnUnambiguousSubjectColumnIsInferred) {
  for (const char* text :
       {"Bild,Wer\n1.jpg,Ada\n", "Photo,Department,Name\n1.jpg,Sales,Ada\n",
        "File name,Name,Desk\n1.jpg,Ada,4\n", "#,Name,Photo\n1,Ada,1.jpg\n",
        "path,name,label\n1.jpg,Lovelace,Ada\n", "Staff,2026\n\nPhoto,Name\n1.jpg,Ada\n"}) {
    EXPECT_EQ(ReadLabels(text), "1.jpg=Ada") << text;
  }
}

TEST_F(ImageListTest, OtherColumnsBecomeMetadata) {
  const std::string text =
      "Photo,Department,Full Name,Date "
      "taken\n1.jpg,Sales,Ada,2020\n2.jpg,,Ada,2021\n3.jpg,IT,Bob,2020\n";
  const ImageList list = ValueOrThrow(Read(text, {.subject_column = "full name"}));
  EXPECT_EQ(list.subject_column, "Full Name");
  EXPECT_EQ(list.image_column, "Photo");
  EXPECT_THAT(list.metadata, ElementsAre(Pair("Ada", ElementsAre(Pair("Department", "Sales"))),
                                         Pair("Bob", ElementsAre(Pair("Department", "IT")))));
  EXPECT_THAT(list.per_image_columns, ElementsAre("Date taken"));
  EXPECT_TRUE(FailsWith(Read(text, {.subject_column = "Name"}), v1::DATA_INVALID, "\"Full Name\""));
}

TEST_F(ImageListTest, TwoPeopleOfOneNameAreNeverJoinedSilently) {
  const std::string text = "Name,Staff No,Photo\nJo Li,17,1.jpg\nAda,18,2.jpg\nJo Li,19,3.jpg\n";
  for (const char* subject_column : {"", "Name"}) {
    EXPECT_TRUE(FailsWith(Read(text, {.subject_column = subject_column}), v1::DATA_INVALID,
                          R"("Staff No" is "19" here and "17" on line 2)"));
  }
  EXPECT_EQ(ReadLabels(text, {.subject_column = "Staff No"}), "1.jpg=17 2.jpg=18 3.jpg=19");
  EXPECT_EQ(ReadLabels(text, {.ignored_columns = {"Staff No"}}),
            "1.jpg=Jo Li 2.jpg=Ada 3.jpg=Jo Li");
}

TEST_F(ImageListTest, OnlyAColumnThatDescribesTheImageMayVary) {
  const auto read = [&](const char* heading) {
    return Read(Cat("Name,Photo,", heading, "\nJo,1.jpg,1\nJo,2.jpg,2\n"));
  };
  for (const char* heading : {"Date", "Taken at", "image_id", "Notes"})
    EXPECT_TRUE(read(heading).ok()) << heading;
  for (const char* heading : {"ID", "Start date", "Date of birth", "File number", "Year"}) {
    EXPECT_TRUE(FailsWith(read(heading), v1::DATA_INVALID, "may be two people")) << heading;
  }
  EXPECT_TRUE(Read("Name,Photo,Team\nJo,1.jpg,Sales\nJo,2.jpg,SALES\n").ok());
}

TEST_F(ImageListTest, TwoImageColumnsNeedAChoice) {
  const std::string text = "Name,Badge,Portrait\nAda,1.jpg,2.jpg\nBob,3.jpg,4.jpg\n";
  EXPECT_TRUE(FailsWith(Read(text), v1::DATA_INVALID, R"("Badge", "Portrait")"));
  EXPECT_EQ(ReadLabels(text, {.image_column = "Portrait"}), "2.jpg=Ada 4.jpg=Bob");
  EXPECT_TRUE(
      FailsWith(Read(text, {.image_column = "Name"}), v1::DATA_INVALID, "no existing file"));
}

TEST_F(ImageListTest, ARowWithoutAnImageIsReportedAndStopsNothing) {
  for (const char* text : {"Name,Photo\nAda,\nBob,1.jpg\nCy,#N/A\n",
                           "Photo;Name\n;Ada\n1.jpg;Bob\n#N/A;Cy\n", "\n;Ada\n1.jpg;Bob\n;Cy\n"}) {
    EXPECT_EQ(ReadLabels(text), "1.jpg=Bob") << text;
    EXPECT_THAT(ValueOrThrow(Read(text)).dataset.skipped,
                ElementsAre(Field(&SkippedFile::reason, "line 2 has no image for Ada"),
                            Field(&SkippedFile::reason, "line 4 has no image for Cy")));
  }
}

}  // namespace
}  // namespace facespace
