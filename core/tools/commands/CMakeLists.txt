facespace_library(tools
  PRIVATE facespace::download facespace::eval facespace::experiments facespace::import facespace::report facespace::scan
    facespace::stock CLI11::CLI11)
# No hot code is here, and CLI11 is slow to compile with optimization.
target_compile_options(facespace_tools PRIVATE -Og)
facespace_program(facespace-model model_main.cc facespace::tools)
