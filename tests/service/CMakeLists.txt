executor_add_system(served CONFIG system.yaml SOURCES tasks.hpp served_kernels.h)
executor_set_options(served)
target_compile_options(served PRIVATE -O0)
set_target_properties(served PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

executor_add_tests(service_tests
    faults_test.cpp j1939_test.cpp property_test.cpp system_file_test.cpp uds_test.cpp xcp_test.cpp)
target_link_libraries(service_tests PRIVATE executor_service)
add_dependencies(service_tests served cruise gateway executor-gen executor-hil executor-ctl)
