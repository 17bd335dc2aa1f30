facespace_test(synthetic facespace::synthetic)
