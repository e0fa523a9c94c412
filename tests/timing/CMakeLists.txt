# It plays thousands of runs, so it is optimised.
executor_add_module(timed_play INTERNAL device.cpp machine.cpp play.cpp random_system.cpp search.cpp tables.cpp wire.cpp)
target_link_libraries(executor_timed_play PUBLIC executor_analysis executor_runtime)

executor_add_tests(timing_tests known_systems_test.cpp random_systems_test.cpp)
target_link_libraries(timing_tests PRIVATE executor_timed_play)
