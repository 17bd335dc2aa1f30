#include "core/train/dataset/dataset.h"

#include <fstream>

#include "core/train/dataset/pairs.h"
#include "tests/support/files.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

using testing::ElementsAre;

class DatasetTest : public testing::Test {
 protected:
  DatasetTest() {
    for (const char* name : {"a/1.pgm", "a/2.pgm", "b, c/1.pgm"}) WriteTestFile(name);
  }

  std::filesystem::path WriteTestFile(const std::string& name, const std::string& bytes = "P5") {
    std::filesystem::create_directories((directory_ / name).parent_path());
    std::ofstream(directory_ / name) << bytes;
    return directory_ / name;
  }

  std::vector<std::string> Describe(const Dataset& dataset) {
    std::vector<std::string> lines;
    lines.reserve(dataset.images.size());
    for (const LabelledImage& image : dataset.images) {
      lines.push_back(image.path.lexically_relative(directory_.path()).string() + "=" +
                      image.label);
    }
    return lines;
  }

  absl::StatusOr<Dataset> ReadListText(const std::string& text) {
    return ReadDataset(WriteTestFile("l.csv", text));
  }

  TempDir directory_;
};

TEST_F(DatasetTest, ADirectoryIsInNaturalOrderWithoutSystemFiles) {
  for (const char* name : {"a/10.pgm", "a/trip/x.happy", "Zoe\u0308.md/1.JPG", "a/Thumbs.db",
                           "a/._1.pgm", "a/~$list.xlsx", "a/README", "a/notes.TXT", "loose.png",
                           "__MACOSX/a/1.pgm", ".git/config"}) {
    WriteTestFile(name);
  }
  std::filesystem::create_directory_symlink(directory_ / "a", directory_ / "a/loop");
  const Dataset dataset = ValueOrThrow(ReadDataset(directory_.path()));
  EXPECT_THAT(Describe(dataset),
              ElementsAre("Zoe\u0308.md/1.JPG=Zo\u00EB.md", "a/1.pgm=a", "a/2.pgm=a", "a/10.pgm=a",
                          "a/trip/x.happy=a", "b, c/1.pgm=b, c"));
  EXPECT_EQ(dataset.skipped.size(), 9);
  EXPECT_THAT(GroupByLabel(dataset.images),
              ElementsAre(ElementsAre(0), ElementsAre(1, 2, 3, 4), ElementsAre(5)));
}

TEST_F(DatasetTest, NamesWhatIsWrongWithADirectory) {
  EXPECT_TRUE(FailsWith(ReadDataset(directory_ / "a"), v1::DATA_INVALID, "subdirectory"));
  EXPECT_TRUE(FailsWith(ReadDataset(directory_ / "absent"), v1::FILE_NOT_FOUND, "absent"));
}

TEST_F(DatasetTest, ReadsAListHoweverItWasSaved) {
  for (const char* text : {
           "a/1.pgm;007\nb, c/1.pgm;Li, \u674E\n",
           "\uFEFFpath;label\r\n\r\na\\1.pgm;007\r\n;\r\nb, c\\1.pgm;Li, \u674E",
           "sep=,\nMy faces\nfile,who\n\"a/1.pgm\",\"007\"\n\"b, c/1.pgm\",\"Li, \u674E\"\n,\n",
           "a/1.pgm\t007\t\rb, c/1.pgm\tLi, \u674E\t\r",
           "# a comment\n a/1.pgm ; 007\u00A0\na/Thumbs.db;007\nb, c/1.pgm;Li, \u674E;more\n",
           "Person;Age;Photo\n007;3;a/1.pgm\nPerson;Age;Photo\nLi, \u674E;4;b, c/1.pgm\n",
           "007;a/1.pgm\nLi, \u674E;b, c/1.pgm\n",
       }) {
    EXPECT_THAT(Describe(ValueOrThrow(ReadListText(text))),
                ElementsAre("a/1.pgm=007", "b, c/1.pgm=Li, \u674E"))
        << text;
  }
  const std::u16string wide = u"\uFEFFa/1.pgm\t\U0001F600\r\n";
  EXPECT_THAT(Describe(ValueOrThrow(
                  ReadListText({reinterpret_cast<const char*>(wide.data()), 2 * wide.size()}))),
              ElementsAre("a/1.pgm=\U0001F600"));
}

TEST_F(DatasetTest, AMissingFileIsNotTakenForAHeader) {
  EXPECT_THAT(Describe(ValueOrThrow(ReadListText("gone.pgm;x\na/1.pgm;y\n"))),
              ElementsAre("gone.pgm=x", "a/1.pgm=y"));
}

TEST_F(DatasetTest, AListsErrorsNameTheLine) {
  for (const auto& [text, expected_message] : std::vector<std::pair<std::string, std::string>>{
           {"a/1.pgm;x\r\n\r\na/2.pgm\r\n", "line 3: no label"},

           {"a/1.pgm,x\na/2.pgm,Li, Na\n", "line 2: more cells"},
           {"a/1.pgm;x\na/2.pgm;\"y\na/1.pgm;z\n", "line 2: a path or label runs"},
           {"a/1.pgm;x\na/2.pgm;Jos\xE9\n", "line 2: not Unicode"},
           {"path;label\nC:\\faces\\1.pgm;x\n", "line 2: \"C:\\faces"},
           {"\n", "lists no images"}}) {
    EXPECT_TRUE(FailsWith(ReadListText(text), v1::DATA_INVALID, expected_message));
  }
}

TEST_F(DatasetTest, AWrittenListReadsBack) {
  const Dataset dataset{
      {{WriteTestFile("x;y/\"1\".pgm"), "A; \"B\", C"}, {directory_ / "a/1.pgm", "007"}}, {}};
  const TempDir other_directory;
  ValueOrThrow(WriteList(other_directory / "list.txt", dataset.images));
  EXPECT_EQ(Describe(ValueOrThrow(ReadDataset(other_directory / "list.txt"))), Describe(dataset));
}

TEST_F(DatasetTest, PairsFindImagesByTheirNumber) {
  const Dataset dataset{{{"A_0002.jpg", "A"}, {"A_0010.jpg", "A"}, {"1.pgm", "B"}}, {}};
  const auto read = [&](const std::string& text) {
    return ReadPairs(WriteTestFile("p.txt", text), dataset);
  };
  const std::vector<ImagePair> pairs =
      ValueOrThrow(read("2\t1\r\nA\t2\t10\r\nA\t2\tB\t1\r\nA\t10\t2\r\nB\t1\tA\t10\r\n"));
  using testing::FieldsAre;
  EXPECT_THAT(pairs, ElementsAre(FieldsAre(0, 1, 0), FieldsAre(0, 2, 0), FieldsAre(1, 0, 1),
                                 FieldsAre(2, 1, 1)));
  EXPECT_EQ(ValueOrThrow(read("1\nA 2 10\nA 2 B 1\n")).size(), 2);
  EXPECT_TRUE(FailsWith(read("1\nA 2 10\nA 3 B 1\n"), v1::DATA_INVALID, "line 3: the data has no"));
  EXPECT_TRUE(FailsWith(read("2 1\nA 2 10\n"), v1::DATA_INVALID, "promises 4 pairs"));
  EXPECT_TRUE(FailsWith(read("A 2 10\n"), v1::DATA_INVALID, "line 1"));
}

TEST_F(DatasetTest, LabelsThatLookAlikeAreOneAndErrorValuesAreRefused) {
  EXPECT_THAT(Describe(ValueOrThrow(ReadListText("```csv\na/1.pgm;A\u00A0L\na/2.pgm;A L\n```\n"))),
              ElementsAre("a/1.pgm=A L", "a/2.pgm=A L"));
  for (const char* label : {"#N/A", "#REF!", "\x1b[1mAda"}) {
    EXPECT_TRUE(
        FailsWith(ReadListText(Cat("a/1.pgm;#1\na/2.pgm;", label)), v1::DATA_INVALID, "line 2"));
  }
}

TEST_F(DatasetTest, AnyLabelSurvivesAWrittenList) {
  for (const std::string label : {"=1+1", "-1", "'=x", "'t Hart", "@a, \"b\"; c"}) {
    ValueOrThrow(WriteList(directory_ / "out",
                           std::vector<LabelledImage>{{directory_ / "b, c/1.pgm", label}}));
    EXPECT_THAT(Describe(ValueOrThrow(ReadDataset(directory_ / "out"))),
                ElementsAre("b, c/1.pgm=" + label));
  }
}

}  // namespace
}  // namespace facespace
