executor_add_module(support file.cpp line_socket.cpp text.cpp version.cpp)
set_source_files_properties(version.cpp PROPERTIES
    COMPILE_DEFINITIONS EXECUTOR_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
target_link_libraries(executor_support PUBLIC executor_core)
