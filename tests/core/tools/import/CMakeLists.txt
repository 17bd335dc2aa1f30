facespace_find_opencv(face)
facespace_test(import facespace::import facespace::gallery facespace::synthetic opencv::core
  opencv::face)
add_dependencies(import_test facespace-model)
