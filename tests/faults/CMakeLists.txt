executor_add_program(stranger tests/bin stranger.cpp)
target_compile_options(stranger PRIVATE -O0)
target_link_libraries(stranger PRIVATE iceoryx_posh::iceoryx_posh)

add_library(slow_disk MODULE slow_disk.cpp)
executor_set_options(slow_disk)

executor_add_tests(fault_tests
    can_setup_test.cpp crash_test.cpp doctor_test.cpp machine_test.cpp neighbour_test.cpp watchdog_test.cpp)
target_link_libraries(fault_tests PRIVATE executor_doctor test_iceoryx)
target_compile_definitions(fault_tests PRIVATE SLOW_DISK="$<TARGET_FILE:slow_disk>")
add_dependencies(fault_tests mirror slow_disk stranger executor-gen executor-hil executor-ctl executor-bench-source)
