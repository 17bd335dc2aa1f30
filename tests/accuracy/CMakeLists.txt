facespace_test(accuracy facespace::eval facespace::gallery facespace::synthetic facespace::stock
  facespace::stock_calibration facespace::subspace facespace::test_service opencv::core
  opencv::imgproc)

# The two models' tests run as two processes.
set(sface_tests "*SFace*:*_sface")
set_tests_properties(accuracy PROPERTIES ENVIRONMENT GTEST_FILTER=-${sface_tests})
add_test(NAME accuracy_sface COMMAND accuracy_test --gtest_brief=1 --gtest_filter=${sface_tests})
set_tests_properties(accuracy accuracy_sface PROPERTIES TIMEOUT 2400 COST 1000)
