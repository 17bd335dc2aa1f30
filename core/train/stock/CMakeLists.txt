facespace_library(stock_calibration DEPS facespace::train PRIVATE facespace::subspace)

# Regenerates the calibrations in core/stock. It is built only when requested by name.
facespace_program(facespace-calibrate-stock calibrate_stock_main.cc facespace::eval
  facespace::stock_calibration)
set_target_properties(facespace-calibrate-stock PROPERTIES EXCLUDE_FROM_ALL ON)
