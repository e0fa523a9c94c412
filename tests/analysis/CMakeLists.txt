executor_add_tests(analysis_tests commands_test.cpp random_systems_test.cpp simulation.cpp timing_test.cpp
    ../plan/plan_test.cpp)
target_link_libraries(analysis_tests PRIVATE executor_gen test_iceoryx)
add_dependencies(analysis_tests executor-gen)
set_source_files_properties(simulation.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
