facespace_library(stock DEPS facespace::errors PRIVATE facespace::base)
facespace_embed(facespace_stock StockModel stock.model)
facespace_embed(facespace_stock StockCalibration stock.calibration)
facespace_embed(facespace_stock SFaceCalibration sface.calibration)
