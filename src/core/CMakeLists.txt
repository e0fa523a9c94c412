executor_add_module(core memory.cpp)
target_link_libraries(executor_core PUBLIC Threads::Threads fmt::fmt)
