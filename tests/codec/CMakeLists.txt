executor_add_tests(codec_tests data_test.cpp dbc_test.cpp signal_test.cpp system_file_test.cpp)
target_link_libraries(codec_tests PRIVATE executor_codec executor_gen)
target_compile_definitions(codec_tests PRIVATE EXECUTOR_CXX="${CMAKE_CXX_COMPILER}")
