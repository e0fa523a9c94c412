executor_add_module(ros declaration.cpp layout.cpp msg_text.cpp sample_cdr.cpp wire_type.cpp)
target_link_libraries(executor_ros PUBLIC executor_core)
executor_compile_quickly(executor_ros)
