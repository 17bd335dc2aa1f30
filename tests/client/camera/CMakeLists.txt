facespace_test(camera facespace::camera Poco::Foundation)
