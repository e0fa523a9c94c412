executor_add_program(executor-bench bin
    can_suite.cpp chain_run.cpp chain_suite.cpp comparison.cpp gpu_suite.cpp logs_suite.cpp main.cpp observe_suite.cpp
    placement_suite.cpp plot.cpp pool_suite.cpp realtime_suite.cpp stage_suite.cpp)
get_property(system GLOBAL PROPERTY EXECUTOR_COLLISION_WARNING)
_executor_add_system_code(executor-bench ${system})
add_subdirectory(echo)
target_link_libraries(executor-bench PRIVATE
    echo_system executor_ctl executor_placement executor_runtime simulated_drive CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(executor-bench PRIVATE EXECUTOR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(executor-bench executor-bench-channels executor-ctl executor-hil collision_warning gateway)
executor_skip_optimising(main.cpp stage_suite.cpp)
set_source_files_properties(main.cpp PROPERTIES
    COMPILE_DEFINITIONS "EXECUTOR_BUILD=\"${CMAKE_BUILD_TYPE}, ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")

find_package(TBB 2021 QUIET)
if(TBB_FOUND)
    target_compile_definitions(executor-bench PRIVATE EXECUTOR_HAS_TBB)
    target_link_libraries(executor-bench PRIVATE TBB::tbb)
endif()

if(EXECUTOR_HAS_CUDA)
    target_compile_definitions(executor-bench PRIVATE EXECUTOR_HAS_CUDA)
    _executor_add_cuda_source(executor-bench tiny_kernel.cu)
    _executor_add_cuda_source(executor-bench risk_cuda.cu executor-bench_generate)
    add_subdirectory(stages)
    target_link_libraries(executor-bench PRIVATE -Wl,--whole-archive stage_variants -Wl,--no-whole-archive)
    add_dependencies(executor-bench radar_cube cube_producer executor-bench-source)
endif()

executor_add_program(executor-bench-source bin sample_source.cpp)
executor_compile_quickly(executor-bench-source)
target_include_directories(executor-bench-source PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(executor-bench-source PRIVATE iceoryx_posh::iceoryx_posh)

executor_add_system(executor-bench-channels CONFIG eight_channels.yaml)
executor_set_options(executor-bench-channels)
set_target_properties(executor-bench-channels PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
