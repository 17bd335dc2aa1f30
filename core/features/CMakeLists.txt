facespace_library(features DEPS facespace::inference facespace::locate
  PRIVATE facespace::base opencv::core opencv::imgproc hwy::hwy
  ALONE bins.cc)
facespace_proto(facespace_features description)
# The per-row loops rely on auto-vectorisation.
target_compile_options(facespace_features PRIVATE -O3 -fno-trapping-math)
