facespace_program(events_bench events_bench_main.cc facespace::test_events facespace::events
  facespace::load)
