# Flags in and counters out. It runs once, and instantiates two large libraries.
executor_add_module(runtime_text
    options.cpp parameter_set.cpp main/command_line.cpp observe/stats_json.cpp observe/stats_table.cpp)
target_link_libraries(executor_runtime_text
    PUBLIC executor_facade executor_iceoryx executor_recording
    PRIVATE $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
target_compile_options(executor_runtime_text PRIVATE -O0)
set_target_properties(executor_runtime_text PROPERTIES DISABLE_PRECOMPILE_HEADERS ON)

executor_add_module(runtime
    schedule/allow_list.cpp schedule/spinner.cpp schedule/thread_scheduler.cpp schedule/virtual_scheduler.cpp
    task/cpu_task.cpp task/profiler_ranges.cpp task/reading.cpp task/release_rule.cpp task/run_counters.cpp
    task/stage_pipeline.cpp task/stage_task.cpp task/task.cpp task/task_log.cpp task/task_ports.cpp task/work_timing.cpp
    dataflow/audit.cpp dataflow/channel.cpp dataflow/dataflow.cpp dataflow/exports.cpp dataflow/gpus.cpp
    dataflow/imports.cpp dataflow/understudy.cpp
    supervise/link_monitor.cpp supervise/progress_monitor.cpp supervise/safe_outputs.cpp supervise/safe_state.cpp
    supervise/sentinel.cpp supervise/sudden_end.cpp supervise/watchdog.cpp
    observe/flight_recorder.cpp observe/observer.cpp observe/trace_file.cpp
    simulate/injector.cpp simulate/message_player.cpp
    simulate/rig_link.cpp simulate/stimuli.cpp simulate/virtual_time.cpp
    system/assembly.cpp system/parts.cpp system/system.cpp
    main/main.cpp)
target_link_libraries(executor_runtime PUBLIC executor_runtime_text PRIVATE seccomp)

# Each is an object of its own, which a program links only if it needs that.
executor_add_module(features
    control/tuning.cpp main/application.cpp store/stored_value.cpp store/storing.cpp
    serve/diagnosing.cpp serve/endpoint.cpp serve/fault_file.cpp serve/fault_sources.cpp
    serve/serving_isotp.cpp serve/serving_j1939.cpp serve/serving_uds.cpp serve/serving_xcp.cpp)
set_target_properties(executor_features PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(serve/diagnosing.cpp serve/fault_file.cpp serve/fault_sources.cpp
    PROPERTIES UNITY_GROUP diagnosing)
target_link_libraries(executor_features PUBLIC executor_runtime executor_service)
executor_compile_quickly(executor_features)

if(EXECUTOR_HAS_DDS)
    executor_add_module(bridge bridge/bridging_dds.cpp)
    target_link_libraries(executor_bridge PUBLIC executor_runtime executor_dds)
    executor_compile_quickly(executor_bridge)
endif()

if(EXECUTOR_HAS_CUDA)
    find_path(EXECUTOR_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
endif()
if(EXECUTOR_HAS_CUDA AND EXECUTOR_NVTX_INCLUDE_DIR)
    target_compile_definitions(executor_runtime PRIVATE EXECUTOR_HAS_NVTX)
    target_include_directories(executor_runtime SYSTEM PRIVATE ${EXECUTOR_NVTX_INCLUDE_DIR})
endif()
