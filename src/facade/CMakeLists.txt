executor_add_module(facade executor.cpp executor_manager.cpp exit.cpp registry.cpp system_executors.cpp)
target_link_libraries(executor_facade PUBLIC executor_gpu executor_pool)
