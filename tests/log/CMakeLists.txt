executor_add_tests(log_tests ctl_test.cpp log_test.cpp mcap_test.cpp plot_test.cpp recordings_test.cpp)
target_link_libraries(log_tests PRIVATE executor_ctl ZLIB::ZLIB)
add_dependencies(log_tests executor-ctl)
