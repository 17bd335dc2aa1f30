// The built-in model, which takes photos.

#ifndef FACESPACE_CORE_STOCK_STOCK_MODEL_H_
#define FACESPACE_CORE_STOCK_STOCK_MODEL_H_

#include <string_view>

namespace facespace {

inline constexpr char kStockModelId[] = "b2448c7524b85397";
inline constexpr char kStockModelTitle[] = "stock (built in)";

// Returns the model file, for Model::Parse. The bytes have static storage duration.
std::string_view StockModelBytes();

// Returns the serialised MatchCalibration that Model::Parse substitutes for the file's own. It is
// stored separately so that the model keeps its id, and with it all stored weights.
std::string_view GetStockCalibrationBytes();

// Returns the serialised ModelSpec of `sface`, without its network and its face test.
std::string_view GetSFaceCalibrationBytes();

}  // namespace facespace

#endif  // FACESPACE_CORE_STOCK_STOCK_MODEL_H_
