executor_add_module(channel health.cpp input.cpp output.cpp receiver.cpp route.cpp transmitter.cpp)
target_link_libraries(executor_channel PUBLIC executor_bus executor_codec executor_rt executor_topic)
