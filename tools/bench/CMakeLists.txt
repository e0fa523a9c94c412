executor_add_program(executor-bench bin
    can_suite.cpp chain_run.cpp chain_suite.cpp comparison.cpp disturbance.cpp gpu_suite.cpp logs_suite.cpp main.cpp
    networks_suite.cpp observe_suite.cpp placement_suite.cpp plot.cpp pool_suite.cpp realtime_suite.cpp rig_suite.cpp
    services_suite.cpp stage_suite.cpp)
get_property(system GLOBAL PROPERTY EXECUTOR_COLLISION_WARNING)
_executor_add_system_code(executor-bench ${system})
add_subdirectory(echo)
target_link_libraries(executor-bench PRIVATE
    echo_system executor_ctl executor_features executor_placement
    simulated_drive CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_definitions(executor-bench PRIVATE EXECUTOR_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
add_dependencies(executor-bench executor-bench-channels executor-ctl executor-hil collision_warning cruise gateway)
executor_skip_optimising(main.cpp networks_suite.cpp stage_suite.cpp)
set_source_files_properties(main.cpp PROPERTIES
    COMPILE_DEFINITIONS "EXECUTOR_BUILD=\"${CMAKE_BUILD_TYPE}, ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}\"")

if(EXECUTOR_HAS_DDS)
    add_subdirectory(crossing)
    target_sources(executor-bench PRIVATE dds_suite.cpp)
    target_link_libraries(executor-bench PRIVATE receiving_system)
endif()

find_package(TBB 2021 QUIET)
if(TBB_FOUND)
    target_compile_definitions(executor-bench PRIVATE EXECUTOR_HAS_TBB)
    target_link_libraries(executor-bench PRIVATE TBB::tbb)
endif()

# Where tools/install-packages puts it, unless the system has it.
set(hint $ENV{HOME}/.cache/executor/onnxruntime)
find_path(EXECUTOR_ONNX_RUNTIME_INCLUDE_DIR onnxruntime_cxx_api.h
    HINTS ${hint}/include PATH_SUFFIXES onnxruntime onnxruntime/core/session)
find_library(EXECUTOR_ONNX_RUNTIME_LIBRARY onnxruntime HINTS ${hint}/lib)
if(EXECUTOR_HAS_ONNX AND EXECUTOR_ONNX_RUNTIME_INCLUDE_DIR AND EXECUTOR_ONNX_RUNTIME_LIBRARY)
    executor_add_program(executor-bench-onnxruntime bin onnx_runtime.cpp)
    target_compile_options(executor-bench-onnxruntime PRIVATE ${EXECUTOR_BARELY_OPTIMISED})
    target_include_directories(executor-bench-onnxruntime SYSTEM PRIVATE ${EXECUTOR_ONNX_RUNTIME_INCLUDE_DIR})
    target_link_libraries(executor-bench-onnxruntime PRIVATE ${EXECUTOR_ONNX_RUNTIME_LIBRARY})
    target_link_options(executor-bench-onnxruntime PRIVATE -Wl,--allow-shlib-undefined)
    target_compile_definitions(executor-bench PRIVATE EXECUTOR_HAS_ONNX_RUNTIME)
    target_link_libraries(executor-bench PRIVATE executor_onnx)
    add_dependencies(executor-bench executor-bench-onnxruntime)
endif()

if(EXECUTOR_HAS_ONNX)
    add_subdirectory(networks)
endif()

if(EXECUTOR_HAS_CUDA)
    target_sources(executor-bench PRIVATE sides.cpp)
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
