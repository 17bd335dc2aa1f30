facespace_library(search DEPS facespace::base PRIVATE hwy::hwy
  ALONE code_scan.cc codebook.cc distance.cc lower_bound_query.cc)
