# The static library, since the shared one depends on a model that may not be used commercially.
find_library(DLIB_ARCHIVE libdlib.a REQUIRED)
find_package(LAPACK REQUIRED)

facespace_program(locate_bench locate_bench.cc facespace::service_bench ${DLIB_ARCHIVE} LAPACK::LAPACK)
target_sources(locate_bench PRIVATE hog.cc)

# dlib selects its SIMD code at compile time, so only this peer is built for the host CPU.
set_source_files_properties(hog.cc PROPERTIES
  SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS "-O3;-march=native;-w")
