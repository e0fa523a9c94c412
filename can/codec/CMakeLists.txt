executor_add_module(codec)
target_link_libraries(executor_codec PUBLIC executor_core)

# Apart, because a deployed program links no DBC parser.
executor_add_module(dbc INTERNAL dbc.cpp dbc_lexer.cpp decoder.cpp)
target_link_libraries(executor_dbc PUBLIC executor_core)
add_subdirectory(log)
