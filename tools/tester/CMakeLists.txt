executor_add_module(tester INTERNAL exchange.cpp uds_names.cpp)
target_link_libraries(executor_tester PUBLIC executor_service)
