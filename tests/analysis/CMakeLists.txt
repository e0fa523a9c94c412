executor_add_tests(analysis_tests boards_test.cpp commands_test.cpp rates_test.cpp timing_test.cpp ../plan/plan_test.cpp)
target_link_libraries(analysis_tests PRIVATE executor_gen test_iceoryx)
add_dependencies(analysis_tests executor-gen)
