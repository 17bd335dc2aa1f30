find_path(MUSTACHE_INCLUDE_DIR kainjow/mustache.hpp REQUIRED)

facespace_library(chart PRIVATE facespace::errors)
target_include_directories(facespace_chart SYSTEM PUBLIC ${MUSTACHE_INCLUDE_DIR})
target_compile_options(facespace_chart PRIVATE -Og)
facespace_embed(facespace_chart ChartTemplate chart.html)
facespace_embed(facespace_chart HeadTemplate head.html)
