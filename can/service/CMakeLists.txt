executor_add_module(service
    fault_memory.cpp lock.cpp parameter_bytes.cpp uds_faults.cpp uds_server.cpp xcp_daq.cpp xcp_memory.cpp xcp_server.cpp)
# So that a system links only the servers that it has.
set_target_properties(executor_service PROPERTIES UNITY_BUILD_MODE GROUP)
set_source_files_properties(fault_memory.cpp lock.cpp parameter_bytes.cpp PROPERTIES UNITY_GROUP shared)
set_source_files_properties(uds_faults.cpp uds_server.cpp PROPERTIES UNITY_GROUP uds)
set_source_files_properties(xcp_daq.cpp xcp_memory.cpp xcp_server.cpp PROPERTIES UNITY_GROUP xcp)
target_link_libraries(executor_service PUBLIC executor_transport executor_support)
executor_compile_quickly(executor_service)
