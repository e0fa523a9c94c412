executor_add_module(core file.cpp line_socket.cpp memory.cpp text.cpp)
target_link_libraries(executor_core PUBLIC Threads::Threads fmt::fmt)
