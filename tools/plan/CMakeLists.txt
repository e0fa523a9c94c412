executor_add_module(plan INTERNAL plan.cpp senders.cpp shared_memory.cpp threads.cpp)
target_link_libraries(executor_plan PUBLIC executor_model)
target_compile_options(executor_plan PRIVATE ${EXECUTOR_BARELY_OPTIMISED})
