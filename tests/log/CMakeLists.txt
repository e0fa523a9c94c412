executor_add_tests(log_tests log_test.cpp)
