facespace_library(load DEPS facespace::client_flags facespace::dataset
  PRIVATE PkgConfig::grpc facespace::chart facespace::image facespace::synthetic nlohmann_json::nlohmann_json)
facespace_embed(facespace_load LoadTemplate plot.html)
facespace_program(facespace-load load_main.cc facespace::load facespace::allocator
  facespace::quick_start CLI11::CLI11)
target_compile_options(facespace-load PRIVATE -Og)
add_dependencies(programs facespace-load)
