facespace_program(accuracy_bench accuracy_bench_main.cc facespace::eval facespace::gallery
  facespace::stock facespace::stock_calibration facespace::subspace facespace::test_service GTest::gmock)
