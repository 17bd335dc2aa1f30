// Scalar quantization of rows and queries, for bounds that never exceed the exact distance.

#ifndef FACESPACE_CORE_SEARCH_CODEBOOK_H_
#define FACESPACE_CORE_SEARCH_CODEBOOK_H_

#include <span>
#include <vector>

#include "core/model/matching.h"
#include "core/search/coded_query.h"
#include "core/search/codes.h"

namespace facespace {

// Squared norms of one plane of a point: exact, quantized, and of the quantization error.
struct PlaneEnergies {
  float exact = 0;
  float rounded = 0;
  float error = 0;
};

// A uniform 16-level quantizer per dimension, fitted to a sample. Rows outside the sample's
// distribution get loose but valid bounds. Codes represent points: rows minus the sample mean,
// scaled to unit total variance. Under the cosine metric rows are first normalized, so that |a -
// b|^2 = 2 (1 - cosine). Immutable and thread-safe.
class Codebook {
 public:
  // `sample` must not be empty.
  Codebook(Metric metric, size_t dimensions, std::span<const float* const> sample);

  size_t planes() const { return units_.size(); }

  // Encodes kBlockRows consecutive `rows` into block `block` of `table`.
  void EncodeBlock(const float* rows, const CodeTable& table, size_t block) const;

  void EncodeQuery(std::span<const float> query, CodedQuery& coded) const;

  // Returns a value that the bound of no row within `distance` of a query exceeds.
  float GetBoundLimit(float distance) const;

 private:
  double GetErrorRange() const;
  // Writes the point, padded to whole planes, and returns its squared norm. If the point is too
  // large to bound in float, writes zeros and returns infinity.
  float ToPoint(std::span<const float> row, float* point) const;
  // Both return the maximum magnitude of the planes' combined contribution.
  double EncodeDotQuery(const float* point, float energy, CodedQuery& coded) const;
  double EncodeL1Query(const float* point, CodedQuery& coded) const;

  Metric metric_;
  std::vector<double> mean_;
  double gain_ = 1;
  std::vector<float> steps_;  // Quantizer steps. Each is an integer multiple of its plane's unit.
  std::vector<float> units_;
};

}  // namespace facespace

#endif  // FACESPACE_CORE_SEARCH_CODEBOOK_H_
