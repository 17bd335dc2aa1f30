facespace_library(gallery DEPS facespace::model facespace::search
  PRIVATE absl::flat_hash_map)
