facespace_library(console)

# Bundled at configure time, because facespace_embed hashes its input then.
find_program(ESBUILD esbuild REQUIRED)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.ts style/*.css)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})
execute_process(COMMAND ${ESBUILD} script=src/main.ts style=style/main.css --bundle --minify
  --format=esm --target=es2022 --log-level=warning --outdir=${CMAKE_CURRENT_BINARY_DIR}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)

facespace_embed(facespace_console ConsolePage index.html)
facespace_embed(facespace_console ConsoleIcon icon.svg)
facespace_embed(facespace_console ConsoleScript ${CMAKE_CURRENT_BINARY_DIR}/script.js)
facespace_embed(facespace_console ConsoleStyle ${CMAKE_CURRENT_BINARY_DIR}/style.css)
