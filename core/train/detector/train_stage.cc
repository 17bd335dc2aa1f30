#include "core/train/detector/train_stage.h"

#include <algorithm>
#include <cmath>
#include <future>
#include <opencv2/core.hpp>
#include <span>
#include <utility>
#include <vector>

#include "core/base/parallel.h"
#include "core/image/mat.h"
#include "core/image/transform.h"
#include "core/locate/face_frame.h"
#include "core/train/detector/adam_optimizer.h"
#include "core/train/detector/augment.h"
#include "core/train/detector/negative_samples.h"

namespace facespace {
namespace {

constexpr int kRounds = 10;
constexpr float kCartoonFraction = 0.04F;

// Standard deviations of a frame's error, in box sides, octaves and radians.
struct Jitter {
  float shift;
  float scale;
  float angle;
};

struct StageConfig {
  StageShape shape;
  Network CascadeNetworks::* network;
  Jitter jitter;
  int faces;  // In a batch.
  int negatives;
  int steps;
  int scenes;  // Mined before each round.
  float learning_rate;
  float landmark_weight;
};

constexpr StageShape kRobustProposalShape = [] {
  StageShape shape = kProposalShape;
  shape.layers = kRobustProposalLayers;
  return shape;
}();

// By CascadeKind and CascadeStage. The robust proposal's outputs overlap: each covers 52 degrees to
// either side of its quarter turn.
// clang-format off
constexpr StageConfig kStageConfigs[2][3] = {
  {{kProposalShape,       &CascadeNetworks::proposal,   {0.09F, 0.18F, 0.3F},   24, 48,  60'000, 3000, 0.004F,  0.12F},
   {kRefinementShape,     &CascadeNetworks::refinement, {0.06F, 0.14F, 0.17F},  24, 36,  50'000, 6000, 0.003F,  0.15F},
   {kLandmarkShape,       &CascadeNetworks::landmark,   {0.025F, 0.06F, 0.07F}, 26, 10,  50'000, 6000, 0.002F,  0.4F}},
  {{kRobustProposalShape, &CascadeNetworks::proposal,   {0.09F, 0.18F, 0.53F},  30, 42, 160'000, 2000, 0.003F,  0.1F},
   {kRefinementShape,     &CascadeNetworks::refinement, {0.06F, 0.14F, 0.24F},  24, 36,  70'000, 6000, 0.002F,  0.15F},
   {kLandmarkShape,       &CascadeNetworks::landmark,   {0.03F, 0.07F, 0.09F},  20, 16,  30'000, 8000, 0.0012F, 0.3F}}};
// clang-format on

// The sliding network sees offsets uniformly distributed within its stride. The others see the
// roughly Gaussian errors of the previous stage.
SimilarityTransform SamplePerturbation(const Jitter& jitter, bool uniform, Rng& rng) {
  const auto draw = [&] { return uniform ? rng.NextUniform(-1.73F, 1.73F) : rng.NextGaussian(); };
  const float scale = std::exp2(jitter.scale * draw());
  return {std::polar(scale, jitter.angle * draw()), {jitter.shift * draw(), jitter.shift * draw()}};
}

// The patches of the faces, then those of the negatives.
struct TrainingBatch {
  Tensor input;
  std::vector<Landmarks> targets;
  std::vector<NegativeSample> negatives;
  std::vector<int> quarter_turns;  // Of each patch, which selects the outputs that it trains.
};

class StageTrainer {
 public:
  StageTrainer(const StageConfig& config, Network initial, const DetectorDataset& dataset, Rng& rng)
      : config_(config),
        dataset_(dataset),
        rng_(rng),
        optimizer_(initial.empty() ? InitializeNetwork(config.shape.layers, rng)
                                   : std::move(initial)) {}

  const Network& network() const { return optimizer_.network(); }

  void AddNegatives(const std::vector<NegativeSample>& negatives) {
    negatives_.append_range(negatives);
  }

  // Takes a step for each of `learning_rates`, and adds each batch's means to `sums`. Another
  // thread prepares the next batches meanwhile.
  void Train(std::span<const float> learning_rates, TrainingReport& sums) {
    constexpr size_t kPrefetchedBatches = 16;
    const auto make_batches = [&] {
      std::vector<TrainingBatch> batches(kPrefetchedBatches);
      std::ranges::generate(batches, [&] { return MakeBatch(); });
      return batches;
    };
    std::vector<TrainingBatch> batches = make_batches();
    for (size_t first = 0; first < learning_rates.size(); first += kPrefetchedBatches) {
      std::future next_batches = std::async(std::launch::async, make_batches);
      std::vector<NegativeSample> false_positives;
      for (size_t i = 0; i < std::min(kPrefetchedBatches, learning_rates.size() - first); ++i) {
        Step(std::move(batches[i]), learning_rates[first + i], sums, false_positives);
      }
      batches = next_batches.get();
      for (const NegativeSample& negative : false_positives) AddHardNegative(negative);
    }
    sums.negatives = negatives_.size();
  }

 private:
  void Step(TrainingBatch batch, float learning_rate, TrainingReport& sums,
            std::vector<NegativeSample>& false_positives) {
    const Tensor& output = optimizer_.Forward(std::move(batch.input));
    std::vector<float> gradient(output.values.size());
    for (int i = 0; i < output.count; ++i) {
      const int offset = i * output.channels + batch.quarter_turns[i] * kStageOutputs;
      const float* outputs = &output.values[offset];
      const bool is_face = i < config_.faces;
      const float probability = 1 / (1 + std::exp(-std::clamp(outputs[0], -15.0F, 15.0F)));
      gradient[offset] = probability - (is_face ? 1 : 0);
      sums.face_loss -= std::log(is_face ? probability : 1 - probability) / output.count;
      if (is_face) {
        sums.landmark_error +=
            ComputeLandmarkGradient(outputs, batch.targets[i], &gradient[offset]);
      } else if (probability > 0.15F) {
        false_positives.push_back(batch.negatives[i - config_.faces]);
      }
    }
    optimizer_.Backward(gradient);
    optimizer_.Step(learning_rate);
  }

  TrainingBatch MakeBatch() {
    TrainingBatch batch;
    for (int i = 0; i < config_.faces; ++i) AddFace(batch);
    for (int i = 0; i < config_.negatives; ++i) AddNegative(batch);
    return batch;
  }

  // Returns whether it mirrored the patch.
  bool AddPatch(const Pyramid& photo, const SimilarityTransform& frame, TrainingBatch& batch) {
    GreyImage patch = ExtractPatch(config_.shape, photo, frame);
    const bool mirror = rng_.NextBernoulli(0.5F);
    if (mirror) patch = Mirror(patch);
    Augment(config_.shape, rng_, patch);
    const int turn_count = config_.shape.layers.back().channels / kStageOutputs;
    const int turns = static_cast<int>(rng_.NextUniform(0, turn_count)) % turn_count;
    if (turns > 0) {
      constexpr int kRotations[] = {cv::ROTATE_90_CLOCKWISE, cv::ROTATE_180,
                                    cv::ROTATE_90_COUNTERCLOCKWISE};
      cv::rotate(View(patch).clone(), View(patch), kRotations[turns - 1]);
    }
    batch.quarter_turns.push_back(turns);
    AppendInput(config_.shape, patch, batch.input);
    return mirror;
  }

  void AddFace(TrainingBatch& batch) {
    const AnnotatedImage& face = PickFace(dataset_, rng_);
    const SimilarityTransform frame =
        FitFaceFrame(face.landmarks) *
        SamplePerturbation(config_.jitter, config_.shape.is_sliding, rng_);
    const Landmarks truth = frame.Inverse()(face.landmarks);
    batch.targets.push_back(AddPatch(face.photo, frame, batch) ? MirrorLandmarks(truth) : truth);
  }

  NegativeSample PickNegative() {
    // The proposal network's patch is too small to tell a drawing from a face.
    if (!config_.shape.is_sliding && !dataset_.cartoons.empty() &&
        rng_.NextBernoulli(kCartoonFraction)) {
      const AnnotatedImage& cartoon = PickRandom(dataset_.cartoons, rng_);
      return {&cartoon.photo, FitFaceFrame(cartoon.landmarks) *
                                  SamplePerturbation({0.04F, 0.12F, 0.1F}, false, rng_)};
    }
    // Most negatives soon have no gradient, so recent false positives are oversampled.
    const bool hard = hard_negatives_.size() > 500 && rng_.NextBernoulli(0.4F);
    return PickRandom(hard ? hard_negatives_ : negatives_, rng_);
  }

  void AddNegative(TrainingBatch& batch) {
    const NegativeSample negative = batch.negatives.emplace_back(PickNegative());
    const Jitter jitter =
        config_.shape.is_sliding ? Jitter{0.05F, 0.1F, 0.15F} : Jitter{0.02F, 0.05F, 0.05F};
    AddPatch(*negative.photo, negative.frame * SamplePerturbation(jitter, false, rng_), batch);
  }

  void AddHardNegative(const NegativeSample& negative) {
    constexpr size_t kMaxHardNegatives = 20'000;
    if (hard_negatives_.size() < kMaxHardNegatives) hard_negatives_.emplace_back();
    hard_negatives_[hard_count_++ % kMaxHardNegatives] = negative;
  }

  // The loss is the Huber loss of each landmark's distance, which is robust to wrong labels.
  // Returns this face's contribution to the batch's mean distance.
  float ComputeLandmarkGradient(const float* outputs, const Landmarks& truth,
                                float* gradient) const {
    const Landmarks predicted = ReadLandmarks(config_.shape, outputs);
    float sum = 0;
    for (size_t i = 0; i < truth.size(); ++i) {
      const Complex error = ToComplex(predicted[i]) - ToComplex(truth[i]);
      const float distance = std::sqrt(std::norm(error));
      const Complex gradient_term =
          error * config_.landmark_weight / std::max(distance, 0.2F * config_.shape.offset_unit);
      gradient[1 + 2 * i] = gradient_term.real();
      gradient[2 + 2 * i] = gradient_term.imag();
      sum += distance;
    }
    return sum / truth.size() / config_.faces;
  }

  const StageConfig& config_;
  const DetectorDataset& dataset_;
  Rng& rng_;
  AdamOptimizer optimizer_;
  std::vector<NegativeSample> negatives_;
  std::vector<NegativeSample> hard_negatives_;
  size_t hard_count_ = 0;
};

}  // namespace

void TrainStage(CascadeKind kind, CascadeStage stage, Network initial,
                const DetectorDataset& dataset, float step_scale,
                const std::function<void(const TrainingReport&)>& report,
                CascadeNetworks& networks) {
  const StageConfig& config = kStageConfigs[std::to_underlying(kind)][std::to_underlying(stage)];
  Rng rng{2, std::to_underlying(stage)};
  StageTrainer trainer(config, std::move(initial), dataset, rng);
  // Low thresholds, since unseen clutter passes more stages than the training clutter does.
  const CascadeThresholds mining_thresholds{
      .proposal = kind == CascadeKind::kRobust && stage != CascadeStage::kProposal ? -0.7F : -2,
      .refinement = -5};
  const auto mine_negatives = [&](int round, int scene_count) {
    const CascadeDetector detector(networks, mining_thresholds);
    const auto detect = stage == CascadeStage::kLandmark ? &CascadeDetector::ProposeAndRefine
                                                         : &CascadeDetector::Propose;
    const DetectFunction find = [&](const Pyramid& photo, const SearchRange& range) {
      return (detector.*detect)(photo, range, {}).value();
    };
    constexpr int kShardCount = 20;
    std::vector<std::vector<NegativeSample>> shards(kShardCount);
    ParallelFor(kShardCount, [&](size_t shard) {
      Rng shard_rng{4, std::to_underlying(stage), round, static_cast<int>(shard)};
      shards[shard] = MineHardNegatives(dataset, find, 1 + scene_count / kShardCount, shard_rng);
    });
    for (const std::vector<NegativeSample>& shard : shards) trainer.AddNegatives(shard);
  };
  const int steps = std::max<int>(1, config.steps * step_scale / kRounds);
  const int scenes = std::ceil(config.scenes * step_scale);
  trainer.AddNegatives(
      SampleRandomNegatives(dataset, scenes * (config.shape.is_sliding ? 40 : 1), rng));
  for (int round = 0; round < kRounds; ++round) {
    if (round > 0 || stage != CascadeStage::kProposal) mine_negatives(round, scenes);
    std::vector<float> learning_rates(steps);
    for (int step = 0; step < steps; ++step) {
      const float done = (round + (step + 0.5F) / steps) / kRounds;
      learning_rates[step] = config.learning_rate * std::min(done / 0.03F, 1 - done);
    }
    TrainingReport sums{};
    trainer.Train(learning_rates, sums);
    networks.*config.network = trainer.network();
    report({(round + 1.0F) / kRounds, sums.face_loss / steps, sums.landmark_error / steps,
            sums.negatives});
  }
}

}  // namespace facespace
