executor_add_module(support
    control_socket.cpp file.cpp json_text.cpp line_socket.cpp output_file.cpp parameter_text.cpp text.cpp version.cpp)
set_source_files_properties(version.cpp PROPERTIES
    COMPILE_DEFINITIONS EXECUTOR_VERSION="${PROJECT_VERSION}" SKIP_PRECOMPILE_HEADERS ON)
set_source_files_properties(control_socket.cpp json_text.cpp parameter_text.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_link_libraries(executor_support PUBLIC executor_core PRIVATE $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>)

# Apart, because only the tools read whole text files.
executor_add_module(text_file INTERNAL text_file.cpp)
target_link_libraries(executor_text_file PUBLIC executor_support PRIVATE uchardet)
