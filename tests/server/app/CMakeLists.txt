facespace_test(app facespace::app facespace::test_service)
