executor_add_module(model INTERNAL
    board_setup.cpp check_tasks.cpp check_times.cpp diagnostics.cpp fields.cpp keys.cpp service_keys.cpp
    read_endpoints.cpp read_faults.cpp read_servers.cpp read_transports.cpp read_chains.cpp read_channels.cpp read_modes.cpp
    read_network.cpp read_pages.cpp read_parameters.cpp read_protection.cpp read_raw.cpp read_routes.cpp
    read_stage.cpp read_system.cpp read_target.cpp read_tasks.cpp read_topics.cpp read_types.cpp recorded_cycles.cpp
    dds_keys.cpp msg_file.cpp read_dds.cpp read_ros_type.cpp sending_defaults.cpp stage_groups.cpp substitute.cpp yaml.cpp)
target_link_libraries(executor_model
    PUBLIC executor_dbc executor_ros
    INTERFACE executor_network_reader
    PRIVATE executor_log $<IF:$<TARGET_EXISTS:yaml-cpp::yaml-cpp>,yaml-cpp::yaml-cpp,yaml-cpp>)
target_compile_options(executor_model PRIVATE ${EXECUTOR_BARELY_OPTIMISED})
