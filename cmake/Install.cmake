# `cmake --install` and the Debian packages. The component `runtime` is the programs, `camera` the
# one that needs FFmpeg, and `development` the libraries.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# install_programs(COMPONENT NAME...) installs each program with its Bash completion.
function(install_programs component)
  install(TARGETS ${ARGN} COMPONENT ${component})
  foreach(program ${ARGN})
    install(FILES scripts/completion.bash RENAME ${program} COMPONENT ${component}
      DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
  endforeach()
endfunction()

install_programs(runtime facespace facespace-load facespace-server facespace-model)
install_programs(camera facespace-camera)

install(FILES ${FACESPACE_LIBSTDCXX} DESTINATION lib/facespace COMPONENT runtime)
install(FILES LICENSE README.md TYPE DOC COMPONENT runtime)
install(DIRECTORY docs TYPE DOC COMPONENT runtime)
install(DIRECTORY proto/facespace DESTINATION ${CMAKE_INSTALL_DATADIR}/facespace/proto COMPONENT runtime)

set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/facespace)
set(header_directory ${CMAKE_INSTALL_INCLUDEDIR}/facespace)

# install_libraries(PART NAME...) installs each facespace::NAME, in the export set of PART.
function(install_libraries part)
  foreach(name ${ARGN})
    set_target_properties(facespace_${name} PROPERTIES EXPORT_NAME ${name})
    install(TARGETS facespace_${name} EXPORT facespace_${part} COMPONENT development
      INCLUDES DESTINATION ${header_directory})
  endforeach()
  install(EXPORT facespace_${part} NAMESPACE facespace:: DESTINATION ${package_directory}
    COMPONENT development)
endfunction()

install_libraries(client errors api client)
install_libraries(core core ${FACESPACE_CORE_LIBRARIES})

file(STRINGS cmake/public_headers.txt public_headers REGEX "^[^#]")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS cmake/public_headers.txt)
foreach(header ${public_headers})
  cmake_path(GET header PARENT_PATH directory)
  install(FILES ${header} DESTINATION ${header_directory}/${directory} COMPONENT development)
endforeach()
install(DIRECTORY ${PROJECT_BINARY_DIR}/generated/facespace DESTINATION ${header_directory}
  COMPONENT development FILES_MATCHING PATTERN *.pb.h)
write_basic_package_version_file(facespaceConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/facespaceConfig.cmake cmake/ClientDependencies.cmake cmake/CoreDependencies.cmake
  ${PROJECT_BINARY_DIR}/facespaceConfigVersion.cmake
  DESTINATION ${package_directory} COMPONENT development)

# get_debian_packages(VARIABLE PURPOSE) lists the packages that scripts/packages.txt gives for PURPOSE.
function(get_debian_packages variable purpose)
  file(STRINGS scripts/packages.txt lines REGEX "^${purpose} ")
  list(TRANSFORM lines REPLACE "^${purpose} " "")
  string(REGEX REPLACE "[ ;]" ", " packages "${lines}")
  set(${variable} ${packages} PARENT_SCOPE)
endfunction()

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The facespace project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME facespace)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION "The server with its stock model, and the commands.")
set(CPACK_DEBIAN_CAMERA_PACKAGE_NAME facespace-camera)
set(CPACK_DEBIAN_CAMERA_PACKAGE_SECTION video)
set(CPACK_DEBIAN_CAMERA_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_CAMERA_PACKAGE_DEPENDS "facespace (= ${PROJECT_VERSION})") # For its libstdc++.
set(CPACK_DEBIAN_CAMERA_DESCRIPTION "Streams a camera or a video to the server.")
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_NAME libfacespace-dev)
set(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_DEVELOPMENT_DESCRIPTION "The client and core libraries, with their CMake package.")
get_debian_packages(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_DEPENDS client)
get_debian_packages(CPACK_DEBIAN_DEVELOPMENT_PACKAGE_RECOMMENDS core)
include(CPack)
