# Compiler and linker settings for every target.

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 16)
  message(FATAL_ERROR "facespace needs GCC 16, and ${CMAKE_CXX_COMPILER} is "
    "${CMAKE_CXX_COMPILER_VERSION}. Set CXX to another, and use an empty build directory.")
endif()

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

# Parsing gRPC's, Eigen's and OpenCV's headers is most of the build, so each directory compiles as
# one unit. Names in anonymous namespaces must therefore be unique within a directory.
set(CMAKE_UNITY_BUILD ${FACESPACE_UNITY_BUILD})
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF) # Scanned files are excluded from unity builds.

add_compile_options(-Wall -Wextra -fno-math-errno -fmacro-prefix-map=${PROJECT_SOURCE_DIR}/=)
add_compile_options(-Wno-cpp) # Debian's Abseil includes <ciso646>, which has a #warning.
add_link_options(-Wl,--as-needed)
if(FACESPACE_WERROR)
  add_compile_options(-Werror)
endif()
if(FACESPACE_SANITIZE)
  add_compile_options(-fsanitize=${FACESPACE_SANITIZE} -fno-sanitize-recover=all -g1)
  add_link_options(-fsanitize=${FACESPACE_SANITIZE})
  if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
    # With GCC's shared runtimes, UBSan ignores log_path when it is combined with AddressSanitizer.
    add_link_options(-static-libasan -static-libubsan)
  endif()
  add_compile_definitions(FACESPACE_SANITIZED)
endif()
