# Libraries that the programs load at run time, beyond those that their code calls.

# The system's libstdc++ may be older than the compiler's, so the programs load a private copy from
# ../lib/facespace, in the build tree and when installed. Using the install RPATH in the build tree
# also keeps CMake from padding it with empty entries, which mean the working directory.
set(CMAKE_INSTALL_RPATH $ORIGIN/../lib/facespace)
set(CMAKE_BUILD_WITH_INSTALL_RPATH ON)
set(FACESPACE_LIBSTDCXX ${PROJECT_BINARY_DIR}/lib/facespace/libstdc++.so.6)
block()
  separate_arguments(compiler_arguments UNIX_COMMAND "${CMAKE_CXX_COMPILER_ARG1} ${CMAKE_CXX_FLAGS}")
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} ${compiler_arguments} -print-file-name=libstdc++.so.6
    OUTPUT_VARIABLE library OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/lib/facespace)
  execute_process(COMMAND ${CMAKE_STRIP} -o ${FACESPACE_LIBSTDCXX}.new ${library}
    COMMAND_ERROR_IS_FATAL ANY)
  file(RENAME ${FACESPACE_LIBSTDCXX}.new ${FACESPACE_LIBSTDCXX}) # Running programs map the old file.
endblock()

# facespace::allocator, for the programs that make many calls. gRPC allocates dozens of times per
# call, often freeing on another thread, and glibc's malloc then takes a fifth of a small call. Its
# arenas would also exhaust an address space limit. Sanitizers supply their own allocator.
add_library(facespace_allocator INTERFACE)
add_library(facespace::allocator ALIAS facespace_allocator)
if(NOT FACESPACE_SANITIZE)
  pkg_check_modules(tcmalloc REQUIRED IMPORTED_TARGET libtcmalloc_minimal)
  target_link_libraries(facespace_allocator INTERFACE PkgConfig::tcmalloc)
endif()

# facespace::quick_start, for the commands. OpenCV loads OpenBLAS, which looks up 12,000 of its own
# symbols in every library that came before it. Loading it first saves a third of the startup time.
add_library(facespace_quick_start INTERFACE)
add_library(facespace::quick_start ALIAS facespace_quick_start)
target_link_options(facespace_quick_start INTERFACE
  "SHELL:-Wl,--push-state,--no-as-needed -lopenblas -Wl,--pop-state")
