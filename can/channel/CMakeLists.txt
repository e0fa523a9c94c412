executor_add_module(channel
    input.cpp log_recorder.cpp output.cpp receiver.cpp replay.cpp socket_can_bus.cpp transmitter.cpp)
target_link_libraries(executor_channel PUBLIC executor_codec executor_ipc)
