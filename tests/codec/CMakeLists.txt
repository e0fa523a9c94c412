executor_add_tests(codec_tests dbc_test.cpp signal_test.cpp)
