// The steps of Identify, which a batch takes for many requests together and Track for each frame.

#ifndef FACESPACE_SERVER_APP_IDENTIFY_H_
#define FACESPACE_SERVER_APP_IDENTIFY_H_

#include <span>
#include <string_view>
#include <vector>

#include "server/app/probe.h"
#include "server/app/result.h"
#include "server/app/verdict.h"

namespace facespace::app {

// Valid while the context's snapshot is.
struct Identification {
  GalleryId gallery_id = 0;
  const GalleryEntry* gallery = nullptr;
  Rules rules;
  std::vector<ProbeFace> probes;
  const Model* model = nullptr;
  std::string_view source{};          // The request's.
  std::vector<Decision> decisions{};  // One for each probe.
};

// Checks the request and finds its faces.
absl::StatusOr<Identification> PrepareIdentify(const Context& context,
                                               const v1::IdentifyRequest& request);

// Projects the probes and fills in the decisions, with one scan of each gallery.
void RunSearchBatch(Metrics& metrics, std::span<Identification* const> works);

struct LearnOptions {
  bool may_create = false;             // The request's `learn`.
  bool follows_learning_item = false;  // An earlier item of the batch has `learn`.
};

// Builds the response, with a write if learning can affect an unknown face. Fails as
// ResponseBudget::Reserve does.
absl::StatusOr<PendingWrite<v1::IdentifyResponse>> AnswerIdentify(const Context& context,
                                                                  Identification& work,
                                                                  LearnOptions learn);

}  // namespace facespace::app

#endif  // FACESPACE_SERVER_APP_IDENTIFY_H_
