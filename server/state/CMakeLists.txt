facespace_library(state DEPS facespace::store facespace::gallery facespace::stock absl::inlined_vector absl::hash
  absl::flat_hash_set PRIVATE facespace::telemetry)
# GCC takes the unused part of an absl::InlinedVector for a value that was never set.
target_compile_options(facespace_state PUBLIC $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
