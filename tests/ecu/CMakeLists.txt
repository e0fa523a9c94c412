executor_add_system(ecu CONFIG system.yaml NO_MAIN SOURCES main.cpp tasks.hpp ecu_kernels.h)
executor_add_system(starts CONFIG starts/system.yaml SOURCES starts/tasks.hpp)
target_link_libraries(ecu PRIVATE test_allocations test_support)
target_include_directories(ecu PRIVATE ${PROJECT_SOURCE_DIR})
foreach(system ecu starts)
    executor_set_options(${system})
    executor_compile_quickly(${system})
    set_target_properties(${system} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)
endforeach()

executor_add_tests(ecu_tests
    calibration_test.cpp fusion_test.cpp messages_test.cpp modes_test.cpp recording_test.cpp stages_test.cpp
    store_test.cpp system_file_test.cpp)
target_link_libraries(ecu_tests PRIVATE ecu_headers executor_gen executor_features test_iceoryx)
target_link_options(ecu_tests PRIVATE -Wl,--wrap=write,--wrap=fsync,--wrap=rename)
add_dependencies(ecu_tests ecu starts cruise executor-gen executor-hil executor-ctl executor-bench-source)

executor_add_task_test(cruise SOURCES ${PROJECT_SOURCE_DIR}/examples/cruise/tasks_test.cpp)
executor_set_options(cruise_tests)
target_compile_options(cruise_tests PRIVATE -O0)
file(GLOB scenarios CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/config/cruise/scenarios/*.yaml)
executor_add_scenario(cruise ${scenarios} ${PROJECT_SOURCE_DIR}/config/cruise/system.yaml)
