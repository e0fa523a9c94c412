executor_add_program(mirror tests/bin mirror/main.cpp)
_executor_add_system_code(mirror CONFIG mirror/system.yaml SOURCES mirror/tasks.hpp)
executor_compile_quickly(mirror)

executor_add_tests(hil_tests
    conditions_test.cpp files_test.cpp flight_test.cpp live_test.cpp mistakes_test.cpp recording_test.cpp
    scenario_test.cpp suites_test.cpp trace_test.cpp verdict_test.cpp)
target_link_libraries(hil_tests PRIVATE executor_hil test_iceoryx)
add_dependencies(hil_tests mirror gateway executor-gen executor-hil executor-ctl executor-bench-source)

if(EXECUTOR_HAS_CUDA AND EXECUTOR_NVTX_INCLUDE_DIR)
    add_library(fake_profiler MODULE fake_profiler.cpp)
    executor_set_options(fake_profiler)
    target_include_directories(fake_profiler SYSTEM PRIVATE ${EXECUTOR_NVTX_INCLUDE_DIR})
    set_target_properties(fake_profiler PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
    add_dependencies(hil_tests fake_profiler)
endif()

file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/collision_warning/scenarios/*.yaml)
executor_add_scenario(collision_warning ${scenarios} ${PROJECT_SOURCE_DIR}/config/collision_warning/system.yaml)
