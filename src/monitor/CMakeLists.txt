executor_add_module(monitor latency.cpp supervision.cpp)
target_link_libraries(executor_monitor PUBLIC executor_core)
