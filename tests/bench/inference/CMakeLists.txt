facespace_program(inference_bench inference_bench_main.cc facespace::inference ${DNNL_LIBRARY})
