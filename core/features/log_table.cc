#include "core/features/log_table.h"

#include <opencv2/core/hal/hal.hpp>

namespace facespace {

LogTable MakeLogTable(float black_level) {
  LogTable table;
  for (size_t level = 0; level < table.size(); ++level) table[level] = level + black_level;
  cv::hal::log32f(table.data(), table.data(), table.size());
  return table;
}

}  // namespace facespace
