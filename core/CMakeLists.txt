# Directories are listed in dependency order.
set(serving_libraries base image locate features subspace model search gallery stock)
foreach(directory ${serving_libraries})
  add_subdirectory(${directory})
endforeach()
foreach(directory synthetic dataset methods eval)
  add_subdirectory(train/${directory})
endforeach()

set(libraries ${serving_libraries} synthetic dataset train eval)
set(FACESPACE_CORE_LIBRARIES ${libraries} PARENT_SCOPE)
add_library(facespace_core INTERFACE)
add_library(facespace::core ALIAS facespace_core)
list(TRANSFORM libraries PREPEND facespace::)
target_link_libraries(facespace_core INTERFACE ${libraries})

# Only this project's programs use these.
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(archive)
  add_subdirectory(train/detector)
  foreach(directory scan import chart report experiments commands)
    add_subdirectory(tools/${directory})
  endforeach()
endif()
