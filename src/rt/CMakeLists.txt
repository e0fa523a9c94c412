executor_add_module(rt cycle_executor.cpp loop.cpp memory_lock.cpp sleeper.cpp this_thread.cpp thread.cpp)
target_link_libraries(executor_rt PUBLIC executor_monitor)
