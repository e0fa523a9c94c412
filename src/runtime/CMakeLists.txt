executor_add_module(runtime
    channel.cpp command_line.cpp cpu_task.cpp dataflow.cpp gpu_setup.cpp imports.cpp link_keeper.cpp main.cpp offer.cpp
    options.cpp stage_flights.cpp stage_task.cpp stats_json.cpp stats_table.cpp system.cpp task_ports.cpp
    thread_scheduler.cpp virtual_scheduler.cpp)
target_link_libraries(executor_runtime
    PUBLIC executor_channel executor_gpu executor_pool
    PRIVATE $<BUILD_INTERFACE:CLI11::CLI11> $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)
executor_skip_optimising(command_line.cpp stats_json.cpp)
