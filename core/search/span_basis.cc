#include "core/search/span_basis.h"

#include <algorithm>
#include <cmath>

#include "core/search/distance.h"

namespace facespace {
namespace {

// A face with a smaller fraction of its energy outside the span is in it, up to float rounding.
constexpr double kMinResidualEnergy = 1e-6;

}  // namespace

// Gram-Schmidt with pivoting.
SpanBasis::SpanBasis(std::span<const std::span<const float>> faces) {
  const size_t size = faces.front().size();
  std::vector<double> energies, residual_energies;
  for (const std::span<const float> face : faces) {
    energies.push_back(Dot(face, face));
    residual_energies.push_back(energies.back() > 0 ? 1 : 0);
  }
  std::vector<float> row(size);
  while (rows_.size() < std::clamp<size_t>(size / 2, 1, kMaxRank) * size) {
    const size_t pivot = std::ranges::max_element(residual_energies) - residual_energies.begin();
    if (residual_energies[pivot] < kMinResidualEnergy) break;
    const auto normalize = [&](std::span<const float> from) {
      const double scale = 1 / std::sqrt(Dot(from, from));
      for (size_t i = 0; i < size; ++i) row[i] = static_cast<float>(from[i] * scale);
    };
    normalize(faces[pivot]);
    // Orthogonalizes twice. The second pass removes the rounding error of the first.
    for (size_t offset = 0; offset < 2 * rows_.size(); offset += size) {
      const std::span<const float> basis_row(&rows_[offset % rows_.size()], size);
      const auto coefficient = static_cast<float>(Dot(row, basis_row));
      for (size_t i = 0; i < size; ++i) row[i] -= coefficient * basis_row[i];
    }
    residual_energies[pivot] = 0;
    if (Dot(row, row) < kMinResidualEnergy) continue;
    normalize(row);
    rows_.append_range(row);
    for (size_t i = 0; i < faces.size(); ++i) {
      if (residual_energies[i] > 0)
        residual_energies[i] -= std::pow(Dot(faces[i], row), 2) / energies[i];
    }
  }
}

float SpanBasis::DistanceTo(Metric metric, std::span<const float> query) const {
  const double energy = Dot(query, query);
  double projected_energy = 0;
  for (size_t offset = 0; offset < rows_.size(); offset += query.size()) {
    projected_energy += std::pow(Dot(query, {&rows_[offset], query.size()}), 2);
  }
  if (metric != Metric::kCosine)
    return RoundDistance(std::sqrt(std::max(energy - projected_energy, 0.0)));
  return energy > 0 ? RoundDistance(1 - std::sqrt(projected_energy / energy)) : 1;
}

}  // namespace facespace
