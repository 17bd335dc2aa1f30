facespace_library(experiments DEPS facespace::train facespace::synthetic
  PRIVATE facespace::gallery facespace::scan facespace::subspace opencv::core)
