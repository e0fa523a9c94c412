executor_add_module(facade executor.cpp executor_manager.cpp exit.cpp registry.cpp)
target_link_libraries(executor_facade PUBLIC executor_runtime)
