# find_package(facespace) defines facespace::client and facespace::core. With `COMPONENTS client`
# it defines the first alone, and looks for none of the core's libraries.

include(${CMAKE_CURRENT_LIST_DIR}/ClientDependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/facespace_client.cmake)
set(facespace_client_FOUND TRUE)

if(NOT facespace_FIND_COMPONENTS STREQUAL "client")
  include(${CMAKE_CURRENT_LIST_DIR}/CoreDependencies.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/facespace_core.cmake)
  set(facespace_core_FOUND TRUE)
endif()

foreach(facespace_component IN LISTS facespace_FIND_COMPONENTS)
  if(facespace_FIND_REQUIRED_${facespace_component} AND NOT facespace_${facespace_component}_FOUND)
    set(facespace_FOUND FALSE)
    set(facespace_NOT_FOUND_MESSAGE "The components are client and core, not ${facespace_component}.")
  endif()
endforeach()
