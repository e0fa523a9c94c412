executor_add_module(recording event.cpp flight_log.cpp log_recorder.cpp message_recorder.cpp messages.cpp)
target_link_libraries(executor_recording PUBLIC executor_channel executor_ros)
