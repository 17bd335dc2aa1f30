// Compares PCA with scikit-learn's. With the argument `memory`, measures the peak memory of
// training on 100,000 rendered images instead, which takes minutes and 2 GB of disk.

#include <sys/resource.h>

#include <iostream>
#include <iterator>
#include <sstream>

#include "absl/strings/str_format.h"
#include "core/base/file.h"
#include "core/image/transform.h"
#include "core/subspace/pca.h"
#include "core/train/methods/train.h"
#include "core/train/synthetic/render.h"
#include "tests/bench/search/timing.h"
#include "tests/support/process.h"
#include "tests/support/status.h"

namespace facespace {
namespace {

constexpr Size kSize{168, 192};
constexpr int kComponents = 150;

std::string GetCommandOutput(const std::vector<std::string>& command) {
  const ProcessResult result = RunProgram(command);
  if (result.exit_code != 0) throw std::runtime_error(result.err);
  return result.out;
}

std::vector<GreyImage> LoadFaces() {
  std::vector<GreyImage> faces;
  if (!std::filesystem::exists(GetDataPath("yaleb"))) {
    std::cout << "FACESPACE_TEST_DATA has no yaleb, so the faces are rendered.\n";
    for (int i = 0; i < 2414; ++i)
      faces.push_back(RenderFace(i / 64, MakeRenderParams(i / 64, i, kSize)).image);
    return faces;
  }
  const Dataset yaleb = ValueOrThrow(ReadDataset(GetDataPath("yaleb")));
  const TrainingSet set = ValueOrThrow(LoadTrainingSet(yaleb, {.input = InputKind::kAligned})).set;
  for (size_t i = 0; i < set.size(); ++i)
    faces.push_back(Resize(ValueOrThrow(set.Read(i)).image, kSize));
  return faces;
}

struct Solution {
  std::string name;
  Timings seconds{};
  std::vector<double> variances{};
};

Solution RunPeer(const std::filesystem::path& rows, Eigen::Index count, const std::string& solver,
                 int runs) {
  Solution solution;
  for (int run = 0; run < runs; ++run) {
    std::istringstream output(GetCommandOutput(
        {"/usr/bin/python3", FACESPACE_SKLEARN_PEER, rows, Cat(count), Cat(kComponents), solver}));
    std::string version;
    output >> version >> solution.seconds.values.emplace_back();
    solution.name = Cat("scikit-learn ", version, ", ", solver);
    solution.variances.assign(std::istream_iterator<double>(output), {});
  }
  return solution;
}

void CompareSpeed() {
  const std::vector<GreyImage> faces = LoadFaces();
  Matrix samples(faces.size(), kSize.width * kSize.height);
  std::string levels;
  for (size_t i = 0; i < faces.size(); ++i) {
    std::ranges::copy(faces[i].pixels, samples.row(i).data());
    levels.append(faces[i].pixels.begin(), faces[i].pixels.end());
  }
  const TempDir directory;
  ValueOrThrow(WriteFileAtomically(directory / "rows", levels));

  Solution ours{"facespace"};
  for (int run = 0; run < 3; ++run) {
    Pca pca;
    ours.seconds.values.push_back(Milliseconds([&] { pca = FitPca(samples, {kComponents}); }) /
                                  1000);
    ours.variances.assign(pca.variances.begin(), pca.variances.end());
  }
  const Solution randomised = RunPeer(directory / "rows", samples.rows(), "randomized", 3);
  const Solution exact = RunPeer(directory / "rows", samples.rows(), "full", 1);

  absl::PrintF("%d components of %d images of %dx%d, on all cores\n%-34s %-22s %-10s %s\n",
               kComponents, samples.rows(), kSize.width, kSize.height, "", "seconds (quartiles)",
               "ratio", "worst eigenvalue error over the largest");
  for (const Solution& solution : {ours, randomised, exact}) {
    double max_error = 0;
    for (int i = 0; i < kComponents; ++i) {
      max_error = std::max(max_error, std::abs(solution.variances.at(i) - exact.variances.at(i)));
    }
    absl::PrintF("%-34s %-22s %-10.1f %.1e\n", solution.name, solution.seconds.Text(),
                 solution.seconds.median() / ours.seconds.median(), max_error / exact.variances[0]);
  }
}

void MeasureMemory() {
  const TempDir directory;
  std::cout << GetCommandOutput({"facespace-model", "render", directory / "faces", "--people",
                                 "5000", "--images", "20", "--size",
                                 Cat(kSize.width, "x", kSize.height)})
            << GetCommandOutput({"facespace-model", "train", directory / "faces", "--method",
                                 "eigenfaces", "--components", Cat(kComponents), "--out",
                                 directory / "model"});
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  absl::PrintF("Peak memory: %.2f GB\n", usage.ru_maxrss * 1024 / 1e9);
}

}  // namespace
}  // namespace facespace

int main(int argc, char** argv) try {
  if (argc > 1 && std::string_view(argv[1]) != "memory")
    throw std::runtime_error("Usage: train_bench [memory]");
  if (argc > 1) {
    facespace::MeasureMemory();
  } else {
    facespace::CompareSpeed();
  }
  return 0;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
