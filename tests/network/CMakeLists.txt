if(NOT EXECUTOR_HAS_ONNX)
    add_test(NAME Networks COMMAND ${CMAKE_COMMAND} -E echo "skipped: networks need libonnx-dev and libprotobuf-dev")
    set_tests_properties(Networks PROPERTIES SKIP_REGULAR_EXPRESSION "^skipped: ")
    return()
endif()

executor_add_system(networks CONFIG system.yaml SOURCES tasks.hpp networks_kernels.h)
executor_set_options(networks)
executor_compile_quickly(networks)
set_target_properties(networks PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

executor_add_tests(network_tests operators_test.cpp random_graph_test.cpp refusal_test.cpp system_test.cpp
    team_test.cpp)
target_link_libraries(network_tests PRIVATE executor_plan executor_onnx onnx_schema test_allocations test_iceoryx)
add_dependencies(network_tests executor-gen bench_graphs)
if(TARGET executor-bench-onnxruntime)
    add_dependencies(network_tests executor-bench-onnxruntime)
endif()

executor_add_scenario(charge ${PROJECT_SOURCE_DIR}/config/charge/scenarios/load.yaml)

if(CMAKE_GENERATOR STREQUAL Ninja)
    add_test(NAME Networks.AreNotBuiltForTheDemo
        COMMAND ${CMAKE_MAKE_PROGRAM} -C ${CMAKE_BINARY_DIR} -t commands collision_warning)
    set_tests_properties(Networks.AreNotBuiltForTheDemo PROPERTIES
        FAIL_REGULAR_EXPRESSION "libexecutor_onnx;libexecutor_network")
endif()
