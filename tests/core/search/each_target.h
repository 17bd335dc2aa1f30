// Runs a check for each Highway target that this CPU supports.

#ifndef FACESPACE_TESTS_CORE_SEARCH_EACH_TARGET_H_
#define FACESPACE_TESTS_CORE_SEARCH_EACH_TARGET_H_

#include "gtest/gtest.h"
#define HWY_WANT_AVX3_DL
#include "hwy/highway.h"

namespace facespace {

template <typename Check>
void ForEachTarget(const Check& check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace facespace

#endif  // FACESPACE_TESTS_CORE_SEARCH_EACH_TARGET_H_
