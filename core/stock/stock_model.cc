#include "core/stock/stock_model.h"

namespace facespace {
namespace embedded {
std::string_view StockModel();
std::string_view StockCalibration();
std::string_view SFaceCalibration();
}  // namespace embedded

std::string_view StockModelBytes() { return embedded::StockModel(); }
std::string_view GetStockCalibrationBytes() { return embedded::StockCalibration(); }
std::string_view GetSFaceCalibrationBytes() { return embedded::SFaceCalibration(); }

}  // namespace facespace
