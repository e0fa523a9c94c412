find_package(GTest QUIET)
executor_require(GTest "libgtest-dev and libgmock-dev")
include(GoogleTest)

add_library(test_support STATIC support/files.cpp support/process.cpp support/threads.cpp)
add_library(test_allocations OBJECT support/allocations.cpp)
executor_set_options(test_allocations)
target_link_libraries(test_allocations PRIVATE executor_core)
executor_set_options(test_support)
target_compile_options(test_support PRIVATE -O0)
target_precompile_headers(test_support PRIVATE support/precompiled.hpp)
target_link_libraries(test_support PUBLIC executor_log executor_rt GTest::gmock nlohmann_json::nlohmann_json)
set_source_files_properties(support/files.cpp PROPERTIES
    COMPILE_DEFINITIONS EXECUTOR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_library(test_iceoryx STATIC support/iceoryx.cpp)
executor_set_options(test_iceoryx)
target_link_libraries(test_iceoryx PUBLIC executor_iceoryx)

# executor_add_tests(<name> <sources>...). Tests whose suite is named *Live need the machine's one RouDi, so they take
# turns, beside the others.
function(executor_add_tests name)
    executor_add_program(${name} tests/bin ${ARGN})
    target_link_libraries(${name} PRIVATE test_support GTest::gmock_main)
    # Compiling takes longer than running. Both flags are as in test_support, whose precompiled header this uses.
    target_compile_options(${name} PRIVATE -O0 -fPIC)
    target_precompile_headers(${name} REUSE_FROM test_support)
    set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/${name}.generated/gen/tables.cpp PROPERTIES
        SKIP_PRECOMPILE_HEADERS ON COMPILE_OPTIONS $<$<CONFIG:Release>:-O2>)
    gtest_discover_tests(${name} TEST_FILTER "-*Live.*" NO_PRETTY_VALUES PROPERTIES TIMEOUT 300)
    gtest_discover_tests(${name} TEST_FILTER "*Live.*" NO_PRETTY_VALUES PROPERTIES TIMEOUT 300 RESOURCE_LOCK roudi)
endfunction()

add_subdirectory(timing)  # first, or a first run ends with its long tests on one core
add_subdirectory(analysis)
add_subdirectory(codec)
add_subdirectory(dds)
add_subdirectory(docs)
add_subdirectory(ecu)
add_subdirectory(faults)
add_subdirectory(hil)
add_subdirectory(log)
add_subdirectory(network)
add_subdirectory(python)
add_subdirectory(service)

executor_add_tests(file_tests
    support/text_test.cpp model/channel_keys_test.cpp model/dds_keys_test.cpp model/read_system_test.cpp
    gen/generate_test.cpp gen/interfaces_test.cpp dds/peer_clock_test.cpp)
target_link_libraries(file_tests PRIVATE executor_gen)
add_dependencies(file_tests executor-gen)

executor_add_tests(thread_tests
    core/ring_test.cpp monitor/latency_test.cpp rt/loop_test.cpp pool/preemption_test.cpp pool/strands_test.cpp
    topic/topic_test.cpp channel/bus_test.cpp channel/receiver_test.cpp channel/transmitter_test.cpp)
target_link_libraries(thread_tests PRIVATE executor_channel executor_pool test_iceoryx)
target_link_options(thread_tests PRIVATE -Wl,--wrap=sem_post,--wrap=ioctl)

executor_add_tests(testbed_tests
    gpu/stage_test.cpp gpu/stage_load_test.cpp runtime/import_test.cpp runtime/stage_fault_test.cpp
    runtime/plan_test.cpp runtime/stop_test.cpp runtime/task_ports_test.cpp runtime/testbed_test.cpp gen/messages_test.cpp)
target_link_libraries(testbed_tests PRIVATE executor_runtime test_allocations test_iceoryx)
add_dependencies(testbed_tests executor-bench-source)
target_compile_definitions(testbed_tests PRIVATE
    EXECUTOR_GEN="$<IF:$<BOOL:${EXECUTOR_GEN_PROGRAM}>,${EXECUTOR_GEN_PROGRAM},${PROJECT_BINARY_DIR}/bin/executor-gen>")
_executor_add_system_code(testbed_tests
    CONFIG testbed/system.yaml SOURCES testbed/tasks.hpp testbed/testbed_kernels.h gpu/native_work.cu)
executor_add_tests(api_tests
    api/gpu_memory_test.cpp api/gpu_work_test.cpp api/manager_test.cpp api/pool_test.cpp api/realtime_test.cpp
    placement/chooser_test.cpp placement/coherence_test.cpp placement/placement_test.cpp)
target_link_libraries(api_tests PRIVATE executor_placement test_allocations)
_executor_add_cuda_source(api_tests api/cuda_kernels.cu)
include(api/optional-backends.cmake)
foreach(example gpu_placement gpu_basic gpu_device_query gpu_multi_device gpu_opencl)
    add_test(NAME Examples.${example} COMMAND ${example})
    set_tests_properties(Examples.${example} PROPERTIES TIMEOUT 300 SKIP_REGULAR_EXPRESSION "^skipped: ")
endforeach()

if(EXECUTOR_HAS_CUDA)
    target_compile_definitions(testbed_tests PRIVATE EXECUTOR_HAS_CUDA)
    target_compile_definitions(api_tests PRIVATE EXECUTOR_HAS_CUDA)
endif()
# Apart, since the library takes long to load.
if(EXECUTOR_HAS_CUDA AND TARGET CUDA::cublas)
    executor_add_tests(cublas_tests gpu/cublas_test.cpp)
    target_link_libraries(cublas_tests PRIVATE executor_gpu CUDA::cublas)
endif()

executor_add_tests(reference_tests
    reference/bad_input_test.cpp reference/drive_test.cpp reference/iceoryx_test.cpp reference/radar_test.cpp
    reference/realtime_test.cpp)
get_property(system GLOBAL PROPERTY EXECUTOR_COLLISION_WARNING)
_executor_add_system_code(reference_tests ${system})
target_link_libraries(reference_tests PRIVATE executor_runtime simulated_drive test_allocations test_iceoryx)
add_dependencies(reference_tests collision_warning gateway watch_risk radar_cube cube_producer)

executor_add_system(fault_probe CONFIG socketcan/probe/system.yaml SOURCES socketcan/probe/tasks.hpp)
executor_set_options(fault_probe)
set_target_properties(fault_probe PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/bin)

add_dependencies(analysis_tests collision_warning radar_cube)

add_test(NAME Package.BuildsAUsersSystemAndRegeneratesIt
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/check ${PROJECT_BINARY_DIR} ${CMAKE_COMMAND})
add_test(NAME Release.StillBuildsRunsAndOpensWhatItStored
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/release/check ${PROJECT_BINARY_DIR} ${CMAKE_COMMAND})
add_test(NAME Package.EveryPublicHeaderCompilesAlone COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/headers ${CMAKE_CXX_COMPILER})
add_test(NAME SocketCan.RunsUnderPreemptRt COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/socketcan/check ${PROJECT_BINARY_DIR})
set_tests_properties(Package.BuildsAUsersSystemAndRegeneratesIt Release.StillBuildsRunsAndOpensWhatItStored
    SocketCan.RunsUnderPreemptRt PROPERTIES TIMEOUT 900 SKIP_RETURN_CODE 77)
set_tests_properties(SocketCan.RunsUnderPreemptRt PROPERTIES RUN_SERIAL ON)
