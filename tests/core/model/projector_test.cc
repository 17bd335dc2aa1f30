#include "core/model/projector.h"

#include <algorithm>
#include <cmath>
#include <random>

#include "tests/core/search/each_target.h"

namespace facespace {
namespace {

// Compares with the map computed in double precision, within the documented error bound.
template <typename Value>
void ExpectReferenceProduct(const std::vector<float>& matrix, const std::vector<float>& centre,
                            const std::vector<Value>& x) {
  const size_t columns = centre.size();
  const std::vector<float> bias(matrix.size() / columns, 3);
  std::vector<float> y(bias.size());
  const double energy = Projector(matrix, centre, bias).Apply(std::span(x), y);
  for (size_t row = 0; row < y.size(); ++row) {
    double sum = 3, max_magnitude = 0, length = 0, squares = 0;
    for (size_t i = 0; i < columns; ++i) {
      const double offset = static_cast<double>(x[i]) - centre[i];
      sum += matrix[row * columns + i] * offset;
      max_magnitude = std::max<double>(max_magnitude, std::abs(matrix[row * columns + i]));
      length += std::abs(offset);
      squares += offset * offset;
    }
    ASSERT_NEAR(y[row], sum, max_magnitude * length / 60'000 + 1e-6 * (3 + std::abs(sum)));
    ASSERT_NEAR(energy, squares, 1e-5 * squares + 1e-6);
  }
}

TEST(Projector, MatchesReferenceProductOnEveryTarget) {
  ForEachTarget([] {
    std::mt19937 random(1);
    std::normal_distribution<float> normal;
    for (const size_t columns : {1, 31, 32, 33, 500, 10'304}) {
      for (const size_t rows : {1, 3, 4, 9}) {
        std::vector<float> matrix(rows * columns), centre(columns), features(columns);
        std::vector<uint8_t> pixels(columns);
        std::ranges::generate(matrix, [&] { return normal(random); });
        std::ranges::generate(centre, [&] { return 128 + 30 * normal(random); });
        std::ranges::generate(features, [&] { return 100 * normal(random); });
        std::ranges::generate(pixels, [&] { return random(); });
        ExpectReferenceProduct(matrix, centre, features);
        ExpectReferenceProduct(matrix, centre, pixels);
      }
    }
  });
}

TEST(Projector, BatchMatchesSingleImagesOnEveryTarget) {
  constexpr size_t kColumns = 4'500, kRows = 6;
  std::mt19937 random(2);
  std::normal_distribution<float> normal;
  std::vector<float> matrix(kRows * kColumns);
  std::ranges::generate(matrix, [&] { return normal(random); });
  const Projector projector(matrix, std::vector<float>(kColumns, 99.5F));
  std::vector pixels(9, std::vector<uint8_t>(kColumns));
  std::vector expected(pixels.size(), std::vector<float>(kRows));
  for (size_t i = 0; i < pixels.size(); ++i) {
    std::ranges::generate(pixels[i], [&] { return random(); });
    projector.Apply(std::span<const uint8_t>(pixels[i]), expected[i]);
  }
  ForEachTarget([&] {
    std::vector batched(pixels.size(), std::vector<float>(kRows));
    std::vector<Projector::Image> images(pixels.size());
    for (size_t i = 0; i < pixels.size(); ++i) images[i] = {pixels[i], batched[i]};
    projector.ApplyEach(images);
    EXPECT_EQ(batched, expected);
  });
}

TEST(Projector, TheLargestSumOfPixelsDoesNotOverflow) {
  constexpr size_t kColumns = 512 * 512;
  ForEachTarget([] {
    ExpectReferenceProduct(std::vector<float>(kColumns, 1), std::vector<float>(kColumns, 0),
                           std::vector<uint8_t>(kColumns, 255));
  });
}

}  // namespace
}  // namespace facespace
