facespace_test(galleries facespace::test_service facespace::dataset nlohmann_json::nlohmann_json)
facespace_test_on_postgres(galleries "Faces.*:Subjects.*:Cluster.GroupsLearned*")
