executor_add_module(pool pool_executor.cpp strands.cpp thread_pool.cpp timers.cpp)
target_link_libraries(executor_pool PUBLIC executor_rt)
