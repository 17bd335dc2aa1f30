// LFW's folds 7 and 8, whose people no tested model was trained on.

#ifndef FACESPACE_TESTS_ACCURACY_LFW_PAIRS_H_
#define FACESPACE_TESTS_ACCURACY_LFW_PAIRS_H_

#include <set>
#include <string>
#include <vector>

#include "core/base/parallel.h"
#include "core/train/eval/protocol.h"
#include "core/train/eval/statistics.h"
#include "tests/accuracy/draws.h"

namespace facespace {

inline Protocol ReadLfwTestProtocol() {
  Dataset lfw = ValueOrThrow(ReadDataset(GetDataPath("lfw")));
  std::vector<ImagePair> pairs = ValueOrThrow(ReadPairs(GetDataPath("lfw-pairs.txt"), lfw));
  return ValueOrThrow(PairsOfFolds(std::move(lfw), std::move(pairs), std::vector{7, 8}));
}

inline TrainingSet LoadLfwFaces(const Protocol& protocol, bool is_training) {
  const std::set<size_t> training(protocol.gallery.begin(), protocol.gallery.end());
  Dataset part;
  for (size_t i = 0; i < protocol.dataset.images.size(); ++i) {
    if (training.contains(i) == is_training) part.images.push_back(protocol.dataset.images[i]);
  }
  return LoadFaces(part, InputKind::kPhoto);
}

struct PairRates {
  Proportion right;  // Each fold at the other's best threshold. A pair without two faces is wrong.
  Proportion genuine_accepted;  // At the default rate.
  Proportion impostors_accepted;
};

// Sends each pair's files to Compare.
inline PairRates ComparePairs(const Protocol& protocol, const std::string& model) {
  const TestServer server(model);
  std::vector<v1::CompareResponse> answers(protocol.pairs.size());
  const std::vector<LabelledImage>& images = protocol.dataset.images;
  ParallelFor(answers.size(), [&](size_t i) {
    v1::CompareRequest request;
    *request.mutable_first() = ReadInputFile(images[protocol.pairs[i].first].path);
    *request.mutable_second() = ReadInputFile(images[protocol.pairs[i].second].path);
    answers[i] = ValueOrThrow(server.client().Compare(request));
  });
  PairRates rates;
  std::vector<Comparison> folds[2];
  for (size_t i = 0; i < answers.size(); ++i) {
    const ImagePair& pair = protocol.pairs[i];
    const bool is_genuine = images[pair.first].label == images[pair.second].label;
    (is_genuine ? rates.genuine_accepted : rates.impostors_accepted)
        .Add(answers[i].verdict() == v1::VERDICT_MATCH);
    folds[pair.fold % 2].push_back(
        {.genuine = is_genuine,
         .distance = answers[i].has_distance() ? answers[i].distance() : kNeverAccepted});
  }
  for (const int tested : {0, 1}) {
    const float threshold = MostAccurateThreshold(folds[1 - tested]);
    for (const Comparison& pair : folds[tested]) {
      rates.right.Add(pair.distance != kNeverAccepted &&
                      (pair.distance <= threshold) == pair.genuine);
    }
  }
  return rates;
}

}  // namespace facespace

#endif  // FACESPACE_TESTS_ACCURACY_LFW_PAIRS_H_
