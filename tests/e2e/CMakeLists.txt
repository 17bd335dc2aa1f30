facespace_find_opencv(face)
facespace_test(e2e facespace::test_service facespace::load facespace::synthetic opencv::core opencv::face
  nlohmann_json::nlohmann_json)
add_dependencies(e2e_test facespace-model facespace-load)
target_compile_definitions(e2e_test PRIVATE FACESPACE_SAMPLES="${CMAKE_CURRENT_SOURCE_DIR}/samples")
# Left out are the tests of the data directory, and the slow ones that do not turn on the store.
facespace_test_on_postgres(e2e
  "-*PortOrDirectoryInUse*:*BacksUpAndRestores*:*Samples*:Load.*:Overload.*:Photos.*:*OpenCv*")
