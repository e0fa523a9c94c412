executor_add_module(channel
    can_socket.cpp event.cpp flight_log.cpp health.cpp input.cpp log_recorder.cpp netlink.cpp output.cpp receiver.cpp replay.cpp route.cpp
    socket_can_bus.cpp transmitter.cpp)
target_link_libraries(executor_channel PUBLIC executor_codec executor_ipc PRIVATE mnl)
