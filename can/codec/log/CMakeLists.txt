target_sources(executor_codec PRIVATE candump.cpp log_file.cpp)
