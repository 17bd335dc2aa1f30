facespace_test(events facespace::test_events facespace::notify)
facespace_test_on_postgres(events "Events.*:Webhooks.*")
