#include "core/locate/proposal.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>

#include "proto/errors.h"

namespace facespace {
namespace {

// The network detects faces within 20% of its nominal size, which sets the ratio between scales.
constexpr float kScaleStep = std::numbers::sqrt2_v<float>;
constexpr float kFirstScale = 1.15F;
// In a tight crop the face box is larger than the image.
constexpr float kLastScale = 1.75F;
// Window positions along the side of a tile. Tiling bounds memory and keeps it in the cache.
constexpr int kTilePositions = 48;
// Allows several detections per face in a photo filled with minimum-size faces.
constexpr size_t kMaxDetections = 8000;

constexpr Complex kQuarterTurns[] = {{1, 0}, {0, 1}, {-1, 0}, {0, -1}};

// `log_odds` points to one channel of the first position in `map`.
bool IsLocalMaximum(const Tensor& map, const float* log_odds, int x, int y) {
  const auto at = [&](int column, int row) {
    return log_odds[(row * map.width + column) * map.channels];
  };
  return (x == 0 || at(x, y) > at(x - 1, y)) && (y == 0 || at(x, y) > at(x, y - 1)) &&
         (x + 1 == map.width || at(x, y) >= at(x + 1, y)) &&
         (y + 1 == map.height || at(x, y) >= at(x, y + 1));
}

// `first` is the frame of the top left position in `map`.
void AddProposals(const Tensor& map, const SimilarityTransform& first, ProposalScan& scan) {
  for (int turn = 0; turn < map.channels / kStageOutputs; ++turn) {
    const float* const first_outputs = &map.values[turn * kStageOutputs];
    for (int y = 0; y < map.height; ++y) {
      for (int x = 0; x < map.width; ++x) {
        const float* outputs = first_outputs + (y * map.width + x) * map.channels;
        if (outputs[0] <= scan.min_log_odds || !IsLocalMaximum(map, first_outputs, x, y)) continue;
        const SimilarityTransform step{
            kQuarterTurns[turn], Complex(x, y) * (kProposalStridePx / kProposalShape.face_px)};
        scan.proposals.push_back(ReadDetection(kProposalShape, outputs, first * step));
      }
    }
  }
}

absl::Status ScanTile(const Pyramid& photo, const SimilarityTransform& first, Size positions,
                      const CancellationToken& cancellation, std::span<ProposalScan> scans) {
  const auto side = [](int count) {
    return kProposalShape.patch_px + (count - 1) * kProposalStridePx;
  };
  Tensor input;
  AppendInput(kProposalShape,
              photo.Sample(first * GetPatchToFace(kProposalShape),
                           {side(positions.width), side(positions.height)}),
              input);
  for (ProposalScan& scan : scans) {
    FS_ASSIGN_OR_RETURN(const Tensor map, RunNetwork(*scan.network, input, cancellation));
    AddProposals(map, first, scan);
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ProposeFaces(const Pyramid& photo, const SearchRange& range,
                          const CancellationToken& cancellation, std::span<ProposalScan> scans) {
  const Box& region = range.region;
  const Complex centre(region.x + (region.width - 1) / 2.0F, region.y + (region.height - 1) / 2.0F);
  float face_px = kFirstScale * range.min_face_px;
  while (face_px <= kLastScale * std::min(region.width, region.height)) {
    const float step_px = face_px * kProposalStridePx / kProposalShape.face_px;
    const auto count = [&](int length) { return std::max<int>(1, std::lround(length / step_px)); };
    const Size positions{count(region.width), count(region.height)};
    for (int y = 0; y < positions.height; y += kTilePositions) {
      for (int x = 0; x < positions.width; x += kTilePositions) {
        const Complex position(x - (positions.width - 1) / 2.0F, y - (positions.height - 1) / 2.0F);
        FS_RETURN_IF_ERROR(ScanTile(photo, {face_px, centre + step_px * position},
                                    {std::min(kTilePositions, positions.width - x),
                                     std::min(kTilePositions, positions.height - y)},
                                    cancellation, scans));
      }
    }
    face_px *= kScaleStep;
  }
  for (ProposalScan& scan : scans) SuppressNonMaxima({0.15F, 1.25F}, scan.proposals);
  return absl::OkStatus();
}

bool AreDuplicates(const DuplicateLimits& limits, const Detection& first, const Detection& second) {
  const auto [small, large] =
      std::minmax({std::norm(first.frame.factor), std::norm(second.frame.factor)});
  return std::norm(first.frame.shift - second.frame.shift) <
             limits.max_distance * limits.max_distance * large &&
         large < limits.max_size_ratio * limits.max_size_ratio * small &&
         (limits.ignores_rotation ||
          (first.frame.factor * std::conj(second.frame.factor)).real() > 0);
}

void SuppressNonMaxima(const DuplicateLimits& limits, std::vector<Detection>& detections) {
  std::ranges::stable_sort(detections, std::greater(), &Detection::log_odds);
  detections.resize(std::min(detections.size(), kMaxDetections));
  std::vector<Detection> kept;
  for (const Detection& detection : detections) {
    const auto is_duplicate = [&](const Detection& stronger) {
      return AreDuplicates(limits, stronger, detection);
    };
    if (std::ranges::none_of(kept, is_duplicate)) kept.push_back(detection);
  }
  detections = std::move(kept);
}

}  // namespace facespace
