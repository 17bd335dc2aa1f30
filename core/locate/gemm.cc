#include "core/locate/gemm.h"

// Arrays cannot hold Arm's scalable vectors, so those CPUs use NEON.
#define HWY_DISABLED_TARGETS (HWY_SVE | HWY_SVE2 | HWY_SVE_256 | HWY_SVE2_128 | HWY_SSSE3)
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "core/locate/gemm.cc"
#include <hwy/foreach_target.h>
// After foreach_target.h.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace facespace::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<float, kGemmBlockColumns>;
constexpr int kLanes = hn::MaxLanes(Tag());

struct StoreSum {
  const float* bias;
  const float* floor;  // Reloaded on each use, since the kernel has no free register.
  float* out;
  int width;
  HWY_INLINE void operator()(size_t i, int j, hn::Vec<Tag> sum) const {
    const auto value = hn::Add(sum, hn::LoadU(Tag(), bias + j));
    hn::StoreU(hn::Max(value, hn::Set(Tag(), *floor)), Tag(), out + i * width + j);
  }
};

struct AddSum {
  const int* out_rows;
  float* out;
  HWY_INLINE void operator()(size_t i, int j, hn::Vec<Tag> sum) const {
    float* target = out + out_rows[i] + j;
    hn::StoreU(hn::Add(sum, hn::LoadU(Tag(), target)), Tag(), target);
  }
};

// Computes `kRows` rows from `first`, and `kVectors` vectors of columns from `j`. Six rows of two
// vectors fill the 16 registers of AVX2.
template <int kRows, int kVectors, typename Emit>
HWY_INLINE void MultiplyBlock(const GemmOperands& operands, const float* const (&left)[kRows],
                              size_t first, int j, const Emit emit) {
  hn::Vec<Tag> sums[kRows][kVectors];
#pragma GCC unroll 6
  for (auto& sum : sums) sum[0] = sum[kVectors - 1] = hn::Zero(Tag());
  const float* right = operands.right + j;
  for (const int column : operands.columns) {
    const auto low = hn::LoadU(Tag(), right);
    const auto high = hn::LoadU(Tag(), right + (kVectors - 1) * kLanes);
    right += operands.width;
#pragma GCC unroll 6
    for (int i = 0; i < kRows; ++i) {
      const auto factor = hn::Set(Tag(), left[i][column]);
      sums[i][0] = hn::MulAdd(factor, low, sums[i][0]);
      if constexpr (kVectors == 2) sums[i][1] = hn::MulAdd(factor, high, sums[i][1]);
    }
  }
#pragma GCC unroll 6
  for (int i = 0; i < kRows; ++i) {
    emit(first + i, j, sums[i][0]);
    if constexpr (kVectors == 2) emit(first + i, j + kLanes, sums[i][1]);
  }
}

template <int kRows, typename Emit>
HWY_INLINE void MultiplyRows(const GemmOperands& operands, size_t first, const Emit emit) {
  const float* left[kRows];
#pragma GCC unroll 6
  for (int i = 0; i < kRows; ++i) left[i] = operands.left + operands.rows[first + i];
  int j = 0;
  for (; j + 2 * kLanes <= operands.width; j += 2 * kLanes) {
    MultiplyBlock<kRows, 2>(operands, left, first, j, emit);
  }
  if constexpr (kLanes == kGemmBlockColumns) {
    if (j < operands.width) MultiplyBlock<kRows, 1>(operands, left, first, j, emit);
  }
}

template <typename Emit>
HWY_INLINE void Multiply(const GemmOperands& operands, const Emit emit) {
  size_t i = 0;
  for (; i + 6 <= operands.rows.size(); i += 6) MultiplyRows<6>(operands, i, emit);
  for (; i + 2 <= operands.rows.size(); i += 2) MultiplyRows<2>(operands, i, emit);
  if (i < operands.rows.size()) MultiplyRows<1>(operands, i, emit);
}

void GemmKernel(const GemmOperands& operands, const float* bias, const float& floor, float* out) {
  Multiply(operands, StoreSum{bias, &floor, out, operands.width});
}

void GemmAccumulateKernel(const GemmOperands& operands, const int* out_rows, float* out) {
  Multiply(operands, AddSum{out_rows, out});
}

}  // namespace facespace::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace facespace {

HWY_EXPORT(GemmKernel);
HWY_EXPORT(GemmAccumulateKernel);

void Gemm(const GemmOperands& operands, const float* bias, float floor, float* out) {
  HWY_DYNAMIC_DISPATCH(GemmKernel)(operands, bias, floor, out);
}

void GemmAccumulate(const GemmOperands& operands, const int* out_rows, float* out) {
  HWY_DYNAMIC_DISPATCH(GemmAccumulateKernel)(operands, out_rows, out);
}

}  // namespace facespace
#endif
