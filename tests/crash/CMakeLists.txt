facespace_test(crash facespace::test_service facespace::test_local_service SQLite3::SQLite3)
facespace_test_on_postgres(crash "Kill.*")
