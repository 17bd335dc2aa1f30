facespace_program(cluster_bench cluster_bench_main.cc facespace::test_service facespace::dataset)
