executor_add_module(codec protection.cpp)
target_link_libraries(executor_codec PUBLIC executor_core)

# Apart, because a deployed program links no DBC parser.
executor_add_module(dbc INTERNAL dbc.cpp dbc_checks.cpp dbc_lexer.cpp dbc_parser.cpp decoder.cpp)
target_link_libraries(executor_dbc PUBLIC executor_text_file)
add_subdirectory(log)
