facespace_library(train DEPS facespace::base facespace::dataset facespace::model
  PRIVATE facespace::gallery facespace::synthetic facespace::stock facespace::subspace
    opencv::core opencv::imgproc)
