facespace_library(scan DEPS facespace::model
  PRIVATE facespace::base opencv::core opencv::imgproc)
