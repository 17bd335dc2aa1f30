facespace_library(model DEPS facespace::features 
  PRIVATE facespace::base facespace::stock facespace::subspace hwy::hwy ALONE projector.cc)
facespace_proto(facespace_model calibration model)
