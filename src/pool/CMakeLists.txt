executor_add_module(pool strands.cpp thread_pool.cpp)
target_link_libraries(executor_pool PUBLIC executor_monitor executor_rt)
