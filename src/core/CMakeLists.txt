executor_add_module(core file.cpp memory.cpp text.cpp)
target_link_libraries(executor_core PUBLIC Threads::Threads fmt::fmt)
