// The warnings and reasons in responses, with their English messages.

#ifndef FACESPACE_SERVER_APP_ADVICE_H_
#define FACESPACE_SERVER_APP_ADVICE_H_

#include "core/gallery/review.h"
#include "server/app/probe.h"

namespace facespace {

using AdviceList = google::protobuf::RepeatedPtrField<v1::Advice>;

v1::Advice& AddAdvice(v1::Problem problem, std::string message, AdviceList& list);

// Adds nothing for a probe that was sent as weights.
void AddQualityAdvice(const ProbeFace& probe, AdviceList& list);

void AddEnrollmentAdvice(const GalleryEntry& gallery, const EnrollmentWarnings& warnings,
                         AdviceList& list);

}  // namespace facespace

#endif  // FACESPACE_SERVER_APP_ADVICE_H_
