# Each NAME_fuzzer.cc is a program. As a test it mutates its seeds a fixed number of times; with
# Clang and FACESPACE_LIBFUZZER, libFuzzer drives it instead. See docs/fuzzing.md.
option(FACESPACE_LIBFUZZER "Link the fuzz targets with libFuzzer" OFF)

add_library(fuzz_support STATIC fuzzer.cc)
target_link_libraries(fuzz_support PUBLIC facespace::test_support)
if(FACESPACE_LIBFUZZER)
  target_link_options(fuzz_support INTERFACE -fsanitize=fuzzer)
else()
  target_sources(fuzz_support PRIVATE mutate_main.cc)
endif()

# facespace_fuzzer(NAME RUNS target...)
function(facespace_fuzzer name runs)
  add_executable(${name}_fuzzer ${name}_fuzzer.cc)
  target_link_libraries(${name}_fuzzer PRIVATE fuzz_support ${ARGN})
  target_compile_options(${name}_fuzzer PRIVATE -Og)
  set_target_properties(${name}_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/test)
  add_test(NAME fuzz_${name} COMMAND ${name}_fuzzer -runs=${runs} -seed=1)
endfunction()

facespace_fuzzer(archive 1000 facespace::test_service facespace::test_local_service)
facespace_fuzzer(image 2000 facespace::locate)
facespace_fuzzer(list 5000 facespace::dataset)
facespace_fuzzer(model 3000 facespace::train facespace::gallery facespace::synthetic)
facespace_fuzzer(opencv 1000 facespace::import opencv::core)
facespace_fuzzer(request 3000 facespace::test_service facespace::test_local_service)
facespace_fuzzer(weights 5000 facespace::dataset)
