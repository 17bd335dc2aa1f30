facespace_test(inference facespace::inference facespace::test_onnx hwy::hwy)

# oneDNN reads this variable once, so each instruction set needs a process.
foreach(instruction_set SSE41 AVX2)
  add_test(NAME inference_${instruction_set} COMMAND inference_test --gtest_brief=1)
  set_tests_properties(inference_${instruction_set} PROPERTIES
    ENVIRONMENT DNNL_MAX_CPU_ISA=${instruction_set})
endforeach()
