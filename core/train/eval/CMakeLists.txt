facespace_library(eval DEPS facespace::train facespace::gallery facespace::subspace
  nlohmann_json::nlohmann_json)
