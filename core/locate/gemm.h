// Matrix multiplication whose left operand is addressed through row and column offsets. Convolution
// and both of its gradients are this product with different offsets. Thread-safe.

#ifndef FACESPACE_CORE_LOCATE_GEMM_H_
#define FACESPACE_CORE_LOCATE_GEMM_H_

#include <span>

namespace facespace {

inline constexpr int kGemmBlockColumns = 16;

// sum(i, j) is the sum over k of left[rows[i] + columns[k]] * right[k * width + j].
struct GemmOperands {
  const float* left;
  std::span<const int> rows;
  std::span<const int> columns;
  const float* right;
  int width;  // A multiple of kGemmBlockColumns.
};

// out[i * width + j] = max(floor, bias[j] + sum(i, j)).
void Gemm(const GemmOperands& operands, const float* bias, float floor, float* out);

// out[out_rows[i] + j] += sum(i, j). The rows of `out` may overlap.
void GemmAccumulate(const GemmOperands& operands, const int* out_rows, float* out);

}  // namespace facespace

#endif  // FACESPACE_CORE_LOCATE_GEMM_H_
