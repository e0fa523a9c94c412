executor_add_module(runtime
    channel.cpp command_line.cpp cpu_task.cpp dataflow.cpp dataflow_books.cpp flight_recorder.cpp
    flight_signals.cpp gpu_setup.cpp imports.cpp injector.cpp link_keeper.cpp main.cpp observer.cpp offer.cpp
    options.cpp profiler_ranges.cpp rig_link.cpp stage_flights.cpp stage_task.cpp stats_json.cpp stats_table.cpp
    stimuli.cpp system.cpp task_log.cpp task_ports.cpp thread_scheduler.cpp trace_file.cpp virtual_scheduler.cpp
    watchdog.cpp)
target_link_libraries(executor_runtime
    PUBLIC executor_channel executor_gpu executor_pool
    PRIVATE $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
executor_skip_optimising(command_line.cpp stats_json.cpp)

if(EXECUTOR_HAS_CUDA)
    find_path(EXECUTOR_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(EXECUTOR_HAS_CUDA AND EXECUTOR_NVTX_INCLUDE_DIR)
    target_compile_definitions(executor_runtime PRIVATE EXECUTOR_HAS_NVTX)
    target_include_directories(executor_runtime SYSTEM PRIVATE ${EXECUTOR_NVTX_INCLUDE_DIR})
endif()
