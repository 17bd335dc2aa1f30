facespace_test(trainer facespace::trainer)
add_dependencies(trainer_test facespace-model)
