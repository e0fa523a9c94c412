executor_add_module(bus can_socket.cpp netlink.cpp replay.cpp socket_can_bus.cpp)
target_link_libraries(executor_bus PUBLIC executor_log executor_monitor PRIVATE mnl)
